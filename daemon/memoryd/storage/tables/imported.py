"""Telling imported history from what was recorded here."""

from __future__ import annotations

from collections.abc import Iterable

from memoryd.storage.db.transaction import Transaction
from memoryd.storage.tables import memories


def condition(ids: str) -> str:
    """SQL: one of the messages or memories that the query `ids` selects was imported, or was made from one that was."""
    return (
        f"EXISTS (WITH RECURSIVE behind (id) AS ({ids} UNION SELECT value FROM behind"
        "  CROSS JOIN memories AS made ON made.id = behind.id, json_each(made.sources) WHERE made.kind = 'episode')"
        " SELECT 1 FROM behind WHERE EXISTS (SELECT 1 FROM messages JOIN events ON events.n = event"
        "  WHERE messages.id = behind.id AND run NOT NULL)"
        f" OR EXISTS (SELECT 1 FROM revisions WHERE revisions.memory = behind.id AND action = '{memories.IMPORTED}'))"
    )


def is_among(tx: Transaction, ids: Iterable[str]) -> bool:
    return bool(tx.value(f"SELECT {condition('SELECT value FROM json_each(?)')}", list(ids)))
