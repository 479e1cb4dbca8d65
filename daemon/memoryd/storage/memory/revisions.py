"""A memory's history. A revision keeps the old values of the fields that it changed, so it is read backwards."""

from __future__ import annotations

import msgspec

from memoryd.storage.db.transaction import Transaction, moment, unpacked
from memoryd.storage.tables import memories
from memoryd_protocol import codec
from memoryd_protocol.memories import Memory, Origin, Revision


def of(tx: Transaction, latest: Memory) -> list[Revision]:
    """Oldest first. `latest` is the memory, or its snapshot if it is deleted."""
    state, found = latest, []
    sql = "SELECT action, at, origin, run, before FROM revisions WHERE memory = ? ORDER BY n DESC"
    for action, at, origin, run, changed in tx.rows(sql, latest.id):
        after = state
        if changed:
            # An imported history may name any id, and restoring it would overwrite that memory.
            fields = codec.loads(codec.dumps(state)) | unpacked(changed) | {"id": latest.id}
            state = msgspec.convert(fields, Memory, strict=False)
        found.append(
            Revision(
                action=action,
                at=moment(at),
                origin=msgspec.convert(unpacked(origin), Origin),
                run=run,
                before=None if action in memories.ARRIVALS else memories.completed(tx, state),
                after=None if action == "deleted" else memories.completed(tx, after),
            )
        )
    return found[::-1]
