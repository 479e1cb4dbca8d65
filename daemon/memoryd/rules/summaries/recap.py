"""Where a conversation left off: what it set out to do, and how its last piece of work ended."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from memoryd.rules.summaries.worth import substance
from memoryd.rules.text import authorship

_QUOTED_CHARS = 2_000
# In words. Less does not stand alone.
_LEAST_REQUEST, _LEAST_OUTCOME, _LEAST_TURN = 2, 3, 3


class Exchange(NamedTuple):
    asked: str
    answered: str


class Recap(NamedTuple):
    asked: str
    ended: str


def of(turns: Sequence[Exchange]) -> Recap | None:
    """None for a conversation with no substance, such as a greeting or a scheduler's poll."""
    work = [own for turn in turns if (own := _own(turn)) and substance(" ".join(own)) >= _LEAST_TURN]
    asked = next((turn.asked for turn in work if substance(turn.asked) >= _LEAST_REQUEST), "")
    ended = next((turn.answered for turn in reversed(work) if substance(turn.answered) >= _LEAST_OUTCOME), "")
    return Recap(asked, ended) if asked or ended else None


def _own(turn: Exchange) -> Exchange | None:
    if any(map(authorship.is_heartbeat, turn)):
        return None
    # The answer to a paste may be its translation.
    answered = "" if authorship.pasted(turn.asked) else turn.answered
    return Exchange(authorship.own(turn.asked)[:_QUOTED_CHARS], answered[:_QUOTED_CHARS])
