"""Where a conversation left off: what it set out to do, how its last piece of work ended, and in which files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from memoryd.rules.capture import answers, clauses
from memoryd.rules.capture.findings import Turn
from memoryd.rules.summaries import quoting
from memoryd.rules.summaries.worth import substance
from memoryd.rules.text.patterns import has

# In words. Less does not stand alone.
_LEAST_REQUEST, _LEAST_OUTCOME, _LEAST_TURN = 2, 3, 3
_MOST_SENTENCES = 4
_MOST_FILES = 5


class Recap(NamedTuple):
    asked: str
    ended: str
    files: list[str]


def of(turns: Sequence[Turn], holds: Callable[[int, str], bool]) -> Recap | None:
    """None for a greeting or a scheduler's poll. `holds` says whether a sentence of the nth turn is still true."""
    work = {
        n: turn for n, turn in enumerate(turns) if substance(f"{turn.asked} {turn.answer}") >= _LEAST_TURN
    }
    work = {n: turn for n, turn in work.items() if not has("passing", turn.asked[:500])}
    # Where anything was done, the talk beside it is not what the conversation was for.
    work = (
        {n: turn for n, turn in work.items() if turn.edited}
        or {n: turn for n, turn in work.items() if turn.steps}
        or work
    )

    def told(n: int, sentences: Iterable[str]) -> str:
        return " ".join(each for each in islice(sentences, _MOST_SENTENCES) if holds(n, each))

    requests = (told(n, _request(turn)) for n, turn in work.items())
    outcomes = (told(n, _outcome(turn)) for n, turn in reversed(work.items()))
    asked = next((each for each in requests if substance(each) >= _LEAST_REQUEST), "")
    ended = next((each for each in outcomes if substance(each) >= _LEAST_OUTCOME), "")
    files = list(dict.fromkeys(file for turn in reversed(turns) for file in turn.edited))
    return Recap(asked, ended, files[:_MOST_FILES]) if asked or ended else None


def _request(turn: Turn) -> list[str]:
    """Of a task that was done, only its opening. Its details were orders for that moment."""
    said = quoting.own_sentences(turn.asked)
    tasks = (
        sentence[each.start : each.end]
        for sentence in said
        for each in clauses.of(sentence)
        if each.mood == "task"
    )
    opening = next(tasks, None) if turn.edited else None
    return [opening] if opening and substance(opening) >= _LEAST_REQUEST else said[:2]


def _outcome(turn: Turn) -> Iterator[str]:
    # The answer to a paste may be its translation, and that to small talk is more of it.
    if turn.edited or not (turn.has_paste or (turn.asked and not quoting.own_sentences(turn.asked))):
        yield from answers.sentences(turn.answer)
