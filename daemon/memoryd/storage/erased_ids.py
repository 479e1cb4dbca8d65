"""What an erase leaves behind, so that no import or restore brings back what it destroyed.

A memory, message or draft leaves its id. The rest leave an id of this module's making.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from memoryd.storage.transaction import Transaction
from memoryd_protocol import codec

SESSION, PROJECT = "session:", "project:"


def of_event(session: str, topic: str, seq: int) -> str:
    return "event:" + hashlib.blake2b(codec.dumps([session, topic, seq]), digest_size=8).hexdigest()


def with_prefix(prefix: str, ids: Iterable[str]) -> list[str]:
    return [id.removeprefix(prefix) for id in ids if id.startswith(prefix)]


def add(tx: Transaction, ids: Iterable[str]) -> int:
    """Returns how many were new."""
    return tx.run("INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", list(ids))


def names_what_is_kept(tx: Transaction, id: str) -> bool:
    return any(
        tx.value(f"SELECT 1 FROM {table} WHERE id = ?", id.removeprefix(prefix))
        for table, prefix in (("memories", ""), ("sessions", SESSION), ("projects", PROJECT))
        if id.startswith(prefix)
    )
