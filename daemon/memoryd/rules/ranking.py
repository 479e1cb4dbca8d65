"""Scoring a document against a query: BM25, then small nudges that only reorder close results."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from memoryd.rules.analysis import terms
from memoryd.rules.writing import system_tag
from memoryd_protocol.memories import Memory

_SATURATION = 1.2
_LENGTH_BIAS = 0.6
# A term in the title or a tag counts as this many in the body.
_TITLE_WEIGHT = 3
_TAG_WEIGHT = 2
_EPISTEMIC = {"observed": 1.0, "inferred": 0.97, "subjective": 0.94}


def memory_terms(memory: Memory) -> list[str]:
    return [
        *terms(memory.text),
        *terms(memory.title) * _TITLE_WEIGHT,
        *terms(" ".join(memory.tags)) * _TAG_WEIGHT,
        *terms(" ".join([*memory.cues, memory.key or ""])),
        # Whole only: its parts would match every question about a person or an agent.
        system_tag(memory.origin.by),
    ]


def idf(holders: int, documents: int) -> float:
    return math.log1p((max(documents - holders, 0) + 0.5) / (holders + 0.5))


def rarest(holders: Mapping[str, int], postings: int) -> list[str]:
    """The rarest terms that together have no more than `postings` holders; at least one."""
    chosen: list[str] = []
    for term in sorted(holders, key=holders.__getitem__):
        postings -= holders[term]
        if chosen and postings < 0:
            break
        chosen.append(term)
    return chosen


def bm25(document: list[str], weights: Mapping[str, float], average_length: float) -> float:
    damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * len(document) / average_length)
    counts: Iterable[tuple[str, int]] = ((term, document.count(term)) for term in weights.keys() & document)
    return math.fsum(weights[term] * count * (_SATURATION + 1) / (count + damping) for term, count in counts)


def nudge(memory: Memory, heat: float, global_first: bool = False) -> float:
    """A factor near 1, from a memory's heat, importance, epistemic status and, if asked, scope."""
    use = (1 + 0.02 * min(heat, 3)) * (1 + 0.02 * (memory.importance - 3))
    return use * _EPISTEMIC[memory.epistemic] * (1.1 if global_first and memory.scope == "global" else 1)
