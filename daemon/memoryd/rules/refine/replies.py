"""Checking a model's reply to a job of refinement. It is untrusted, and is used whole or not at all."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from memoryd.messages.refining import Cued, Findings, Judgement, Rating, Ruling, Statement, Task
from memoryd.rules.memory import merging, writing
from memoryd.rules.refine import extracting, grounding, model_json
from memoryd.rules.refine.model_json import UnusableError
from memoryd.rules.summaries import language, plan
from memoryd.rules.summaries.digest import is_chinese
from memoryd.rules.text import entries
from memoryd.rules.text.analysis import is_unspaced
from memoryd.rules.text.containers import one_line
from memoryd_protocol.memories import Memory

T = TypeVar("T")
_MOST_STATEMENTS = 20
_STATEMENT_CHARS = 2_000
_MOST_IMPORTANCE = 5
_MOST_CUES = 16
_LABEL_CHARS = 60
_REASON_CHARS = 200


def findings(task: Task, reply: str, zone: tzinfo) -> Findings:
    shown = _Shown(task.memories)
    match task.target.job:
        case "extract":
            return Findings(statements=_statements(task, _read(reply, "memories", Statement), zone))
        case "merge":
            rulings = _read(reply, "verdicts", Ruling)
            # A merge comes last, since it rewrites a memory that another verdict may keep.
            rulings.sort(key=lambda each: each.verdict == "merge")
            return Findings(rulings=[_ruling(each, shown) for each in rulings if each.verdict != "keep"])
        case "lessons":
            judged = _some(_read(reply, "verdicts", Judgement))
            return Findings(judgements=[_judgement(each, shown) for each in judged])
        case "cues":
            cued = _some(_read(reply, "memories", Cued))
            return Findings(cued=[Cued(shown.take(each.id).id, _cues(each.cues)) for each in cued])
        case "curate":
            return Findings(
                ratings=[_rating(each, shown) for each in _some(model_json.items(reply, "verdicts"))]
            )


class _Shown:
    def __init__(self, memories: Sequence[Memory]) -> None:
        self._left = {entries.short(memory.id): memory for memory in memories}
        self._kept: dict[str, Memory] = {}

    def keep(self, id: str, *, rewritten: bool) -> Memory:
        """One memory may survive several verdicts, until one rewrites it."""
        memory = self._kept.pop(id, None) or self.take(id)
        if not rewritten:
            self._kept[id] = memory
        return memory

    def take(self, id: str) -> Memory:
        if (memory := self._left.pop(id.strip("[] ").lower(), None)) is None:
            raise UnusableError("it has an id that was not shown, or has one twice")
        return memory


def _read(reply: str, key: str, into: type[T]) -> list[T]:
    return [_converted(each, into) for each in model_json.items(reply, key)]


def _converted(fields: dict[str, Any], into: type[T]) -> T:
    try:
        return msgspec.convert(fields, into, strict=False)
    except msgspec.ValidationError:
        raise UnusableError("an entry lacks a field, or has a value that is not allowed") from None


def _some(found: list[T]) -> list[T]:
    if not found:
        raise UnusableError("it has no entry for any id")
    return found


def _statements(task: Task, statements: list[Statement], zone: tzinfo) -> list[Statement]:
    if len(statements) > _MOST_STATEMENTS:
        raise UnusableError("it has too many statements")
    return [_statement(task, statement, zone) for statement in statements]


def _statement(task: Task, statement: Statement, zone: tzinfo) -> Statement:
    text, own_words = _sentence(statement.text), plan.own_words(task.sources)
    source, quote = grounding.cited(statement.quote, text, task.sources) or (None, "")
    if not language.is_mixed(own_words):
        _check_language([text], own_words)
    elif language.is_english_prose(quote) or is_chinese(quote):
        _check_language([text], [quote])
    from_user = (
        statement.said_by.lower() == "user"
        and any(each.label not in plan.AGENTS_OWN for each in task.sources)
        and not grounding.echoes_paste(text, "\n".join(own_words), task.sources)
        # A rule with words that the user never wrote is not theirs.
        and not (statement.kind == "preference" and statement.quote and not quote)
    )
    day = task.sources[-1].at.astimezone(zone).date()
    fresh = [each.id for each in task.drafts]
    held = [*fresh, *(each.id for each in task.earlier_drafts), *(each.id for each in task.memories)]
    covers = [id for id in _among(statement.covers, held) if id in fresh]
    return replace(
        statement,
        text=text if statement.kind == "preference" else extracting.with_dates(text, day),
        importance=max(1, min(statement.importance, _MOST_IMPORTANCE)),
        said_by="user" if from_user else "assistant",
        about=about if (about := statement.about.lower()) in ("user", "project") else "other",
        cues=_cues(statement.cues),
        quote=quote if from_user else "",
        message=source.id if source and from_user else "",
        replaces=[id for id in _among(statement.replaces, held) if id not in covers],
        covers=covers,
        until=one_line(statement.until, _LABEL_CHARS),
        files=_cues([each for each in statement.files if any(each in said.text for said in task.sources)]),
    )


def _among(named: list[str], ids: list[str]) -> list[str]:
    by_short = {entries.short(id): id for id in ids}
    try:
        return list(dict.fromkeys(by_short[each.strip("[] ").lower()] for each in named))
    except KeyError:
        raise UnusableError("it has an id that was not shown") from None


def _ruling(ruling: Ruling, shown: _Shown) -> Ruling:
    if not ruling.retire:
        raise UnusableError("a verdict retires nothing")
    kept = shown.keep(ruling.keep, rewritten=ruling.verdict == "merge")
    retired = [shown.take(id) for id in ruling.retire]
    text, before = kept.text, [memory.text for memory in (kept, *retired)]
    if ruling.verdict == "merge":
        text = _sentence(ruling.text, sum(map(len, before)) + _STATEMENT_CHARS)
        _check_language([text], before, any_of=True)
    titles = [memory.title for memory in retired]
    if ruling.verdict != "correct" and not merging.keeps_details(f"{kept.title}\n{text}", before + titles):
        raise UnusableError(
            "a number or a name would be lost; if the memories disagree, the verdict is correct"
        )
    return Ruling(
        ruling.verdict, kept.id, [each.id for each in retired], text, one_line(ruling.reason, _REASON_CHARS)
    )


def _judgement(judgement: Judgement, shown: _Shown) -> Judgement:
    memory, text = shown.take(judgement.id), ""
    if judgement.verdict != "rewording":
        _check_language([text := _sentence(judgement.text)], [memory.text])
    return Judgement(memory.id, judgement.verdict, text, one_line(judgement.reason, _REASON_CHARS))


def _rating(fields: dict[str, Any], shown: _Shown) -> Rating:
    if "verdict" in fields:
        # Doubt means one-off.
        fields["verdict"] = "reusable" if str(fields["verdict"]).strip().lower() == "reusable" else "one_off"
    rating = _converted(fields, Rating)
    group = one_line(rating.group, _LABEL_CHARS) if rating.verdict == "reusable" else ""
    return Rating(shown.take(rating.id).id, rating.verdict, one_line(rating.reason, _REASON_CHARS), group)


def _sentence(text: str, most: int = _STATEMENT_CHARS) -> str:
    if not any(map(str.isalnum, text)) or len(text) > most:
        raise UnusableError("a text is empty or too long")
    return text.strip()


def _cues(cues: list[str]) -> list[str]:
    return writing.clean_labels(one_line(cue, _LABEL_CHARS) for cue in cues)[:_MOST_CUES]


def _check_language(texts: Sequence[str], material: Sequence[str], *, any_of: bool = False) -> None:
    """Only plain drift is caught: Chinese out of nowhere, or English prose in place of Chinese."""
    was_chinese = all(map(is_chinese, material)) if any_of else is_chinese("\n".join(material))
    had_characters = any(map(is_unspaced, "".join(material)))
    for text in texts:
        if (is_chinese(text) and not had_characters) or (language.is_english_prose(text) and was_chinese):
            raise UnusableError("a text is not in the language of the material")
