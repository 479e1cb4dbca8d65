"""Which of a turn's findings deserve a draft."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from memoryd.messages.capture import Proposal
from memoryd.rules.analysis import terms
from memoryd.rules.sameness import coverage, shared_words

# The signal of the user's own instructions, which are quoted to later conversations and never expire.
STANDING = "remember"


def unsaved(proposals: Sequence[Proposal], saved: Sequence[str], tools: Iterable[str]) -> list[Proposal]:
    """Without what the agent saved in that turn.

    A saved memory accounts for the one instruction it is most like, so that another is not lost with it.
    """
    if not saved:
        # A write that named no session, as through MCP, shows only as the tool's name.
        return [] if any(tool.endswith("memory_write") for tool in tools) else list(proposals)
    left = {position: terms(each.text) for position, each in enumerate(proposals) if each.signal == STANDING}
    accounted = set()
    for memory in map(terms, saved):
        shared = {position: shared_words(instruction, memory) for position, instruction in left.items()}
        if shared and max(shared.values()) >= 1:
            accounted.add(max(shared, key=shared.__getitem__))
    return [proposals[position] for position in left if position not in accounted]


def is_echo(text: str, known: Iterable[str]) -> bool:
    """Whether the assistant's `text` mostly repeats something that memory told it."""
    said = terms(text)
    return any(coverage(told, said) >= 0.75 and coverage(said, told) >= 0.25 for told in map(terms, known))
