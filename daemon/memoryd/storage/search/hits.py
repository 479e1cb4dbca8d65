"""Memories and messages as hits."""

from __future__ import annotations

import math
from typing import Any

from msgspec.structs import replace

from memoryd.storage.db.transaction import Transaction, moment
from memoryd.storage.search.past import Past
from memoryd_protocol.memories import Memory, Origin
from memoryd_protocol.recall import Hit, Source

_SHARED_FIELDS = [name for name in Hit.__struct_fields__ if name in Memory.__struct_fields__]


def of_memory(memory: Memory, score: float = 0.0, past: Past | None = None) -> Hit:
    if past:
        then = past.wording(memory)
        return held(of_memory(then.memory, score), then.start, then.end)
    fields = {name: getattr(memory, name) for name in _SHARED_FIELDS}
    # So that a listing of what has not changed is the same a moment later.
    fields["heat"] = round(memory.heat, 2)
    source: Source = "episodes" if memory.kind == "episode" else "memories"
    return Hit(source=source, score=score, source_count=len(memory.sources), **fields)


def of_messages(tx: Transaction, condition: str, *values: Any, past: Past | None = None) -> dict[int, Hit]:
    rows = tx.rows(
        "SELECT n, id, text, ref, name, at, project, role, session, seq,"
        f" (SELECT agent FROM events WHERE events.n = event) FROM messages WHERE {condition}",
        *values,
    )
    found = {}
    for n, id, text, ref, name, at, project, role, session, seq, agent in rows:
        origin = Origin(by=role, agent=agent, session=session, turn=seq)
        hit = Hit(
            id=id,
            source="messages",
            text=text,
            ref=ref,
            name=name,
            at=moment(at),
            project=project,
            origin=origin,
        )
        found[n] = held(hit, at, past.end_of_turn((session, seq))) if past else hit
    return found


def held(hit: Hit, start: float, end: float | None) -> Hit:
    return replace(hit, held_from=moment(start), held_until=moment(end) if end and end < math.inf else None)
