"""Version vectors. An item has one for each of its parts, so that a change to one part never undoes another's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Literal

Clock = dict[str, int]
Clocks = dict[str, Clock]
Order = Literal["ours", "theirs", "both"]
_OTHERS = "*"


def of(clocks: Clocks, part: str) -> Clock:
    return clocks.get(part, clocks.get(_OTHERS, {}))


def order(ours: Clocks, theirs: Clocks, part: str) -> Order:
    """Who has changed the part without the other's knowing. If neither has, ours stands."""
    here, there = of(ours, part), of(theirs, part)
    if _covers(here, there):
        return "ours"
    return "theirs" if _covers(there, here) else "both"


def has_news(ours: Clocks, theirs: Clocks) -> bool:
    return any(order(ours, theirs, part) != "ours" for part in {*ours, *theirs})


def first(writer: str) -> Clocks:
    return {_OTHERS: {writer: 1}}


def advanced(clocks: Clocks, writer: str, parts: Iterable[str]) -> Clocks:
    return clocks | {part: of(clocks, part) | {writer: of(clocks, part).get(writer, 0) + 1} for part in parts}


def joined(ours: Clocks, theirs: Clocks, parts: Iterable[str] | None = None) -> Clocks:
    def join(here: Clock, there: Clock) -> Clock:
        return here | {writer: max(count, here.get(writer, 0)) for writer, count in there.items()}

    return ours | {part: join(of(ours, part), of(theirs, part)) for part in parts or {*ours, *theirs}}


def writers(clocks: Clocks) -> set[str]:
    return {writer for clock in clocks.values() for writer in clock}


def _covers(one: Mapping[str, int], other: Mapping[str, int]) -> bool:
    return all(one.get(writer, 0) >= count for writer, count in other.items())
