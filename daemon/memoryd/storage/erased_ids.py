"""What an erase leaves behind, so that no import or restore brings back what it destroyed.

A memory, message or draft leaves its id. A session or an event leaves one of this module's making.
"""

from __future__ import annotations

from collections.abc import Iterable

from memoryd.storage.transaction import Transaction

SESSION = "session:"


def of_event(session: str, topic: str, seq: int) -> str:
    return f"event:{topic}:{seq}:{session}"


def sessions_among(ids: Iterable[str]) -> list[str]:
    return [id.removeprefix(SESSION) for id in ids if id.startswith(SESSION)]


def events_among(tx: Transaction, ids: Iterable[str]) -> list[int]:
    """The numbers of the stored events that these ids name."""
    named = (parts[1:] for id in ids if len(parts := id.split(":", 3)) == 4 and parts[0] == "event")
    sql = "SELECT n FROM events WHERE topic = ? AND seq = ? AND session = ?"
    return [n for identity in named for n in tx.column(sql, *identity)]


def add(tx: Transaction, ids: Iterable[str]) -> int:
    """Returns how many were new."""
    return tx.run("INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", list(ids))


def names_what_is_kept(tx: Transaction, id: str) -> bool:
    if id.startswith(SESSION):
        return bool(tx.value("SELECT 1 FROM sessions WHERE id = ?", id.removeprefix(SESSION)))
    return bool(tx.value("SELECT 1 FROM memories WHERE id = ?", id) or events_among(tx, [id]))
