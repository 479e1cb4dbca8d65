"""Keeping what was taken back out of a prompt, in whichever source it is quoted."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from memoryd.rules.text import analysis, sameness
from memoryd_protocol.memories import Memory

_QUOTED_CHARS = 600
# Of the words of either text. Lower than for a restatement, since a leak costs more than a gap.
_ECHO = 0.6
_LEAST_WORDS = 2
_FRAMING = frozenset(analysis.terms("remember please always never user note 记住 以后 用户"))


class TakenBack(NamedTuple):
    text: str
    # What is said after this is said anew.
    at: float
    # The conversation that it came from, if all of that is to be passed over.
    session: str | None = None


class Withheld:
    def __init__(self, statements: Iterable[TakenBack], left_out: Iterable[str] = ()) -> None:
        # Ids that this conversation alone does without.
        self.left_out = frozenset(left_out)
        self._statements = list(statements)
        self.sessions = {each.session for each in self._statements if each.session}

    def covers(self, text: str, said_at: datetime, session: str | None = None) -> bool:
        if not (later := [each for each in self._statements if each.at >= said_at.timestamp()]):
            return False
        said = frozenset(filter(analysis.word_weight, analysis.terms(text))) - _FRAMING
        for each in later:
            withheld = _terms(each.text[:_QUOTED_CHARS])
            if _echoes(said, withheld) or (
                session and session == each.session and _translates(said, withheld)
            ):
                return True
        return False

    def cleared(self, memory: Memory) -> Memory | None:
        """An episode without the lines that may not be told. Any other memory stands for itself."""
        if memory.id in self.left_out:
            return None
        if memory.kind != "episode" or not self._statements:
            return memory
        if memory.origin.session in self.sessions:
            return None
        lines = [line for line in memory.text.split("\n") if not self.covers(line, memory.at)]
        title = "" if self.covers(memory.title, memory.at) else memory.title
        return replace(memory, title=title, text="\n".join(lines)) if any(map(str.strip, lines)) else None


@lru_cache(maxsize=2_048)
def _terms(text: str) -> frozenset[str]:
    return frozenset(filter(analysis.word_weight, analysis.terms(text))) - _FRAMING


def _echoes(said: frozenset[str], withheld: frozenset[str]) -> bool:
    if not (shared := sameness.words(said & withheld)):
        return False
    size = sameness.words(withheld)
    return shared >= min(_LEAST_WORDS, size) and shared >= _ECHO * min(size, sameness.words(said))


def _translates(said: frozenset[str], withheld: frozenset[str]) -> bool:
    """A translation shares nothing with its source but the names."""
    return bool(said & withheld) and any(map(analysis.is_unspaced, said)) != any(
        map(analysis.is_unspaced, withheld)
    )
