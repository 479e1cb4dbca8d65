"""Which of a turn's findings deserve a draft."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memoryd.messages.capture import Proposal
from memoryd.rules.analysis import is_unspaced, terms
from memoryd.rules.sameness import coverage

# The signal of the user's own instructions, which are quoted to later conversations and never expire.
STANDING = "remember"


def unsaved(proposals: Sequence[Proposal], saved: Sequence[str], tools: Iterable[str]) -> list[Proposal]:
    """Without what the agent saved in that turn.

    An agent that saved anything has judged the turn, except that the user's instructions go only on
    evidence: a saved memory accounts for the one that it restates best, so that another is not lost with it.
    """
    if not saved and not wrote(tools):
        return list(proposals)
    left = {position: terms(each.text) for position, each in enumerate(proposals) if each.signal == STANDING}
    accounted = set()
    for memory in map(terms, saved):
        restated = {position: _restated(instruction, memory) for position, instruction in left.items()}
        if restated and max(restated.values()) >= 0.5:
            accounted.add(max(restated, key=restated.__getitem__))
    return [proposals[position] for position in left if position not in accounted]


def wrote(tools: Iterable[str]) -> bool:
    """MCP hosts put a prefix on the name."""
    return any(tool.endswith("memory_write") for tool in tools)


def _restated(instruction: list[str], memory: list[str]) -> float:
    # A translation of "以后都用 pnpm" shares nothing with it but the name.
    names = [term for term in instruction if not is_unspaced(term)]
    translated = coverage(names, memory) / 2 if len(names) < len(instruction) else 0.0
    return max(coverage(instruction, memory), coverage(memory, instruction), translated)


def is_echo(text: str, known: Iterable[str]) -> bool:
    """Whether the assistant's `text` mostly repeats something that memory told it."""
    said = terms(text)
    return any(coverage(told, said) >= 0.75 and coverage(said, told) >= 0.25 for told in map(terms, known))
