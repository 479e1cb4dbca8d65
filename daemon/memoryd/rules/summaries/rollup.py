"""Roll summaries up with no model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from memoryd.rules.summaries import lines
from memoryd.rules.summaries.picking import MAX_LINE, sentences
from memoryd.rules.summaries.worth import rank, repeats, topics, worth
from memoryd.rules.text.containers import one_line, shorten

MAX_ROLLUP = 2_000
# With more, each would get too little room for a whole sentence. A year's months just fit.
_MAX_SECTIONS = 12
_MAX_LABEL = 60
_OPENING_BONUS = 4
# A model has already judged its sentences worth saying.
_PROSE_BONUS = 9
_HEADING = re.compile(r"\*\*.*\*\*[:：]?|#{1,6} .*")


class _Entry(NamedTuple):
    score: float
    place: tuple[int, int]
    row: str


def combine(sources: Sequence[tuple[str, str]]) -> str:
    """A heading for each source, over its best lines. The sources' own headings go, so none pile up."""
    read = [(label, _entries(index, text)) for index, (label, text) in enumerate(sources)]
    read = [(label, entries) for label, entries in read if entries]
    count = min(len(read), _MAX_SECTIONS)
    groups = [read[len(read) * each // count : len(read) * (each + 1) // count] for each in range(count)]
    headings = [_heading(group[0][0], group[-1][0]) for group in groups]
    queues = [_in_turn([entries for _, entries in group]) for group in groups]
    chosen = _share(queues, MAX_ROLLUP - sum(len(heading) + 2 for heading in headings))
    return "\n\n".join(
        "\n".join([heading, *(entry.row for entry in sorted(entries, key=lambda entry: entry.place))]).strip()
        for heading, entries in zip(headings, chosen, strict=True)
    )


def _entries(source: int, text: str) -> list[_Entry]:
    """Best first."""
    scored: list[tuple[float, str]] = []
    prose: list[str] = []
    # The None at the end flushes the last of the prose.
    for row in [*text.split("\n"), None]:
        line = lines.parse(row) if row else None
        if row is not None and not line:
            prose.append("" if _HEADING.fullmatch(row.strip()) else row)
            continue
        told = [each for each in sentences("\n".join(prose)) if not each.endswith((":", "："))]
        scored += [(worth(each) + _PROSE_BONUS, f"- {each}") for each in told]
        prose = []
        if row and line:
            scored.append((rank(line), shorten(row, 2 * MAX_LINE)))
    if not scored and text.strip():
        scored = [(0, f"- {one_line(text, MAX_LINE)}")]
    entries = [
        _Entry(score + _OPENING_BONUS * (index == 0), (source, index), row)
        for index, (score, row) in enumerate(scored)
    ]
    return sorted(entries, key=lambda entry: -entry.score)


def _heading(first: str, last: str) -> str:
    label = (
        one_line(first, _MAX_LABEL)
        if first == last
        else f"{one_line(first, _MAX_LABEL // 2)} – {one_line(last, _MAX_LABEL // 2)}"
    )
    return f"**{label}**" if label else ""


def _in_turn(sources: list[list[_Entry]]) -> list[_Entry]:
    """Every source's best line comes before any source's second."""
    return [
        entry
        for turn in zip_longest(*sources)
        for entry in sorted(filter(None, turn), key=lambda entry: -entry.score)
    ]


def _share(queues: list[list[_Entry]], room: int) -> list[list[_Entry]]:
    chosen: list[list[_Entry]] = [[] for _ in queues]
    known: list[frozenset[str]] = []
    # Shortest first, so that what one leaves of its share spares the next from being cut.
    for done, index in enumerate(sorted(range(len(queues)), key=lambda each: len(queues[each][0].row))):
        best = queues[index][0]
        row = shorten(best.row, room // (len(queues) - done) - 1)
        chosen[index].append(best._replace(row=row))
        known.append(topics(row))
        room -= len(row) + 1
    for turn in zip_longest(*(queue[1:] for queue in queues)):
        offered = [(index, entry) for index, entry in enumerate(turn) if entry]
        for index, entry in sorted(offered, key=lambda pair: -pair[1].score):
            if len(entry.row) < room:
                words = topics(entry.row)
                if not any(repeats(words, other) for other in known):
                    chosen[index].append(entry)
                    known.append(words)
                    room -= len(entry.row) + 1
    return chosen
