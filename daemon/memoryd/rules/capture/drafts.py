"""Which of a turn's findings deserve a draft."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from memoryd.messages.capture import Proposal
from memoryd.rules.text import tool_names
from memoryd.rules.text.analysis import is_unspaced, terms
from memoryd.rules.text.sameness import coverage

# The signal of a request to remember in so many words.
STANDING = "remember"
_WRITERS = sorted({names.write.split()[0] for names in tool_names.SETS.values()})
# MCP hosts put a prefix on the name. Before a single word, one underscore is not enough: `search_memory` reads.
_WRITER = re.compile(
    "|".join(rf"{name}$" if "_" in name else rf"(?:^|__|[.:/]|memoryd[_-]){name}$" for name in _WRITERS)
)


def accounted(proposals: Sequence[Proposal], saved: Sequence[str]) -> dict[int, int]:
    """The positions of those that the agent saved in that turn, each with that of its memory.

    A memory accounts only for the one that it restates best, so that another is not lost with it.
    """
    asked = {position: terms(each.text) for position, each in enumerate(proposals)}
    pairs = {}
    for place, memory in enumerate(map(terms, saved)):
        restated = {position: _restated(instruction, memory) for position, instruction in asked.items()}
        if restated and max(restated.values()) >= 0.5:
            pairs[max(restated, key=restated.__getitem__)] = place
    return pairs


def wrote(tools: Iterable[str]) -> bool:
    """With any set's tool, since the setting may have changed after the turn."""
    return any(map(_WRITER.search, tools))


def _restated(instruction: list[str], memory: list[str]) -> float:
    # A translation of "以后都用 pnpm" shares nothing with it but the name.
    names = [term for term in instruction if not is_unspaced(term)]
    if len(names) < len(instruction) and names and set(names).isdisjoint(memory):
        return 0.0
    translated = coverage(names, memory) / 2 if len(names) < len(instruction) else 0.0
    return max(coverage(instruction, memory), coverage(memory, instruction), translated)


def is_echo(text: str, known: Iterable[str]) -> bool:
    """Whether the assistant's `text` mostly repeats something that memory told it."""
    said = terms(text)
    return any(coverage(told, said) >= 0.75 and coverage(said, told) >= 0.25 for told in map(terms, known))
