"""What an erase leaves behind, so that no import or restore brings back what it destroyed.

A memory, message or draft leaves its id. A project, a session or an event leaves one of this module's making.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import datetime

from memoryd.storage.db.transaction import Transaction

SESSION, PROJECT = "session:", "project:"
# `until:<session>@<milliseconds>`. A conversation may go on after its erasure, and what it says then is kept.
_UNTIL = "until:"
_KEPT = " UNION ALL ".join(
    f"SELECT 1 FROM {table} WHERE id = ?1"
    for table in ("memories", "snapshots", "messages", "drafts", "removed")
)


def of_event(session: str, topic: str, seq: int) -> str:
    return f"event:{topic}:{seq}:{session}"


def of_message(session: str, seq: int, role: str) -> str:
    """A transcript gives a message no id, and a hash would give its words away."""
    return f"message:{role}:{seq}:{session}"


def add_messages(tx: Transaction, condition: str, value: object) -> None:
    """Those that `condition` picks, removed or not, while they are still stored."""
    for id, session, seq, role in tx.rows(
        f"SELECT id, session, seq, role FROM messages WHERE {condition} UNION ALL"
        f" SELECT id, session, seq, row ->> 'role' FROM removed WHERE source = 'messages' AND {condition}",
        *(value, value),
    ):
        add(tx, [id, of_message(session, seq, role)])


def of_session(tx: Transaction, session: str) -> list[str]:
    """While its events are still stored, since a harness's clock may be ahead."""
    last = tx.value("SELECT max(?, coalesce(max(at), 0)) FROM events WHERE session = ?", tx.now, session)
    return [SESSION + session, f"{_UNTIL}{session}@{math.ceil(last * 1000)}"]


def covers(tx: Transaction, session: str, at: datetime, *, even_if_undated: bool) -> bool:
    """Whether what the session said at that time was erased. An older store may not say when it was erased."""
    if not has_any(tx, [SESSION + session]):
        return False
    marks = tx.column("SELECT id FROM erased WHERE id > ?1 || '@' AND id < ?1 || 'A'", _UNTIL + session)
    ends = [int(end) for id in marks if (end := id.removeprefix(f"{_UNTIL}{session}@")).isdecimal()]
    return at.timestamp() * 1000 <= max(ends) if ends else even_if_undated


def has_any(tx: Transaction, ids: Iterable[str | None]) -> bool:
    return bool(tx.value("SELECT 1 FROM erased WHERE id IN (SELECT value FROM json_each(?))", list(ids)))


def projects_among(ids: Iterable[str]) -> list[str]:
    return [id.removeprefix(PROJECT) for id in ids if id.startswith(PROJECT)]


def sessions_among(ids: Iterable[str]) -> list[str]:
    return [
        id.removeprefix(SESSION) if id.startswith(SESSION) else id.removeprefix(_UNTIL).rpartition("@")[0]
        for id in ids
        if id.startswith((SESSION, _UNTIL))
    ]


def events_among(tx: Transaction, ids: Iterable[str]) -> list[int]:
    """The numbers of the stored events that these ids name."""
    named = (parts[1:] for id in ids if len(parts := id.split(":", 3)) == 4 and parts[0] == "event")
    sql = "SELECT n FROM events WHERE topic = ? AND seq = ? AND session = ?"
    return [n for identity in named for n in tx.column(sql, *identity)]


def add(tx: Transaction, ids: Iterable[str]) -> None:
    tx.run("INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", list(ids))


def names_what_is_kept(tx: Transaction, id: str) -> bool:
    for table, named in (("sessions", sessions_among([id])), ("projects", projects_among([id]))):
        if named:
            return bool(tx.value(f"SELECT 1 FROM {table} WHERE id = ?", *named))
    return bool(tx.value(_KEPT, id) or events_among(tx, [id]))
