"""How a summary is made: by which means, from how much, and in what words it is asked for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta, tzinfo

from memoryd.messages.models import Reach
from memoryd.messages.summarising import Source, Task
from memoryd.rules.secrets.redaction import redact
from memoryd.rules.summaries import digest, rollup
from memoryd.rules.text import times
from memoryd.rules.text.containers import escape, item, one_line, shorten, wrap
from memoryd.rules.text.periods import Period
from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.common import MAX_TEXT_CHARS, Language
from memoryd_protocol.routing import BY_HAND

# Older work costs tokens only on request.
BACKLOG = timedelta(days=7)
# After this many failures in a row, rules make the summary.
MOST_FAILURES = 3
# The labels of sources that are not the user's words.
AGENTS_OWN = ("assistant", "steps")
MESSAGE_CHARS = 2_000
PASTED_CHARS = 600
_INPUT_CHARS = 16_000
_SHORTEST_QUOTE_CHARS = 80
_TITLE_CHARS = 80
_LIST_ITEM = re.compile(r"[-*•]\s|1[.)]\s|1、")

_DAY_TITLE = Phrase("{bucket} (sources: {count})", "{bucket}（来源 {count} 条）")
_ROLLUP_TITLE = Phrase("{bucket} ({span}; sources: {count})", "{bucket}（{span}；来源 {count} 条）")


def input_chars(failures: int) -> int:
    """Less after each failure, in case the size was the cause."""
    return _INPUT_CHARS >> min(failures, MOST_FAILURES)


def as_many_as_fit(said: list[Source], room: int) -> Iterator[Source]:
    for position, message in enumerate(said):
        room -= len(message.text) + len(message.pasted) + 20
        if position and room < 0:
            return
        yield message


def has_route(reach: Reach, agents: Collection[str | None]) -> bool:
    routed = reach.by_hand if BY_HAND in agents else reach.agents
    harnesses = set(agents) - {BY_HAND}
    return reach.everyone or (bool(agents and routed) and len(harnesses) <= 1 and harnesses <= set(routed))


def both_ends(text: str, most: int) -> str:
    """The question or the conclusion is usually at one end."""
    if len(text) <= most:
        return text
    # The cut could part a secret that was stored under older rules from the label that gives it away.
    head, tail = redact(text[:most]), redact(text[-most:])
    return f"{head[: most // 2]} […] {tail[-(most // 2) :]}"


def own_words(sources: Sequence[Source]) -> list[str]:
    """An assistant may answer in another language than the user's."""
    said = [source.text for source in sources if source.label not in AGENTS_OWN]
    return said or [source.text for source in sources]


def prompt(task: Task, instructions: str | None, zone: tzinfo, language_note: str) -> str:
    sources = task.sources
    if len(sources) > (most := _INPUT_CHARS // _SHORTEST_QUOTE_CHARS):
        sources = [sources[position * len(sources) // most] for position in range(most)]
    share = _fair_share([len(text) for source in sources for text in (source.text, source.pasted)])
    quoted = [
        item(label, both_ends(text, share))
        for source in sources
        for label, text in ((_label(source), source.text), ("pasted, not the user's words", source.pasted))
        if text
    ]
    parts = [f"Period: {task.target.bucket or times.local_date(task.sources[-1].at, zone)}"]
    if task.previous:
        parts += [
            "The summary so far:",
            wrap("memory-data", escape(both_ends(task.previous, 2 * MESSAGE_CHARS))),
        ]
    parts += ["The material:", wrap("memory-data", "\n".join(quoted))]
    if wish := instructions or task.template:
        parts += [
            "A suggestion for its focus or shape, to use where it fits:",
            wrap("memory-data", escape(wish)),
        ]
    return "\n".join([*parts, language_note])


def from_reply(task: Task, reply: str) -> tuple[str, str]:
    """Title and text. A roll-up's title is the store's to give."""
    first, _, rest = reply.strip().partition("\n")
    untitled = not rest.strip() or len(first) > _TITLE_CHARS or _LIST_ITEM.match(first)
    if task.target.bucket or untitled:
        return "", shorten(reply.strip(), MAX_TEXT_CHARS)
    return one_line(first.strip("#* "), _TITLE_CHARS), shorten(rest.strip(), MAX_TEXT_CHARS)


def by_rules(task: Task) -> tuple[str, str]:
    if task.target.bucket is None:
        said = [(source.label, source.name, source.text) for source in task.sources]
        return digest.digest(task.previous, said, however_slight=task.is_extracted)
    parts = [("", task.previous)] * bool(task.previous) + [
        (source.label, source.text) for source in task.sources
    ]
    return "", parts[0][1] if len(parts) == 1 else rollup.combine(parts)


def rollup_title(period: Period, span: tuple[date, date], count: int, text: str) -> str:
    days = "" if period.level == "day" else "{} – {}".format(*span)
    language: Language = "zh" if digest.is_chinese(text) else "en"
    return (_ROLLUP_TITLE if days else _DAY_TITLE)(language, bucket=period.bucket, span=days, count=count)


def _label(source: Source) -> str:
    return f"{source.label}, {source.name}" if source.name else source.label


def _fair_share(lengths: list[int]) -> int:
    """The longest that any one may be, for all to fit."""
    room = _INPUT_CHARS
    for position, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - position)):
            return share
        room -= length
    return _INPUT_CHARS
