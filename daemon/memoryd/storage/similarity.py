"""Memories that resemble a text. The writer decides what that means; the store never does."""

from __future__ import annotations

from memoryd.rules import analysis, sameness
from memoryd.rules.containers import shorten
from memoryd.storage import index, memories, search
from memoryd.storage.callers import Caller
from memoryd.storage.transaction import Transaction
from memoryd_protocol.memories import Memory, Similar

# Low enough for "CI runs on Jenkins" and "CI moved to Buildkite".
_LEAST_LIKENESS = 0.3
_MOST_SIMILAR = 3
_QUOTED_CHARS = 500


def resembling(tx: Transaction, caller: Caller, text: str, most: int = 8) -> list[Memory]:
    """The active memories that share the most with `text`, however little that is."""
    index.write_term_changes(tx)
    query = search.prepare(tx, search.shelves(tx, caller, ["memories"]), analysis.terms(text))
    found = search.candidates(tx, query, most=4 * most, postings=1_500)[:most]
    return memories.select(tx, "n IN (SELECT value / 2 FROM json_each(?))", [each.document for each in found])


def similar_to(tx: Transaction, caller: Caller, memory: Memory) -> list[Similar]:
    if memory.kind == "episode":
        return []
    terms = analysis.terms(memory.text)
    scored = [
        Similar(
            id=other.id,
            text=shorten(other.text, _QUOTED_CHARS),
            score=round(sameness.likeness(terms, analysis.terms(other.text)), 2),
        )
        for other in resembling(tx, caller, memory.text)
        if other.id != memory.id
    ]
    alike = [similar for similar in scored if similar.score >= _LEAST_LIKENESS]
    return sorted(alike, key=lambda similar: -similar.score)[:_MOST_SIMILAR]
