"""Rows that were taken out of their tables, so that no reader has to step around them, and that can return."""

from __future__ import annotations

from typing import Any

from memoryd.storage.db.transaction import Transaction, marks, unpacked
from memoryd.storage.tables import index, memories
from memoryd_protocol import notices

Row = dict[str, Any]
# A message that someone removed, as against one that went with an import.
CHOSEN = "source = 'messages' AND cause = id"


def take(
    tx: Transaction, table: str, cause: str, condition: str, *values: Any, **place: str | None
) -> list[Row]:
    """`place` gives the project and session of rows that do not state them, by which an erase finds them."""
    columns = _columns(tx, table)
    taken = [
        {
            name: each.hex() if isinstance(each, bytes) else each
            for name, each in zip(columns, row, strict=True)
        }
        for row in tx.rows(f"DELETE FROM {table} WHERE {condition} RETURNING {', '.join(columns)}", *values)
    ]
    for row in taken:
        where = {name: row.get(name) for name in ("project", "session")} | place
        tx.insert("removed", where | {"source": table, "cause": cause, "at": tx.now, "row": row})
    _announce(tx, table, taken)
    return taken


def bring_back(tx: Transaction, table: str, condition: str, *values: Any) -> int:
    """A row whose place has been filled meanwhile gives way."""
    columns, back = _columns(tx, table), []
    for project, packed in tx.rows(
        f"DELETE FROM removed WHERE source = '{table}' AND {condition}"
        " AND (project IS NULL OR project IN (SELECT id FROM projects)) RETURNING project, row",
        *values,
    ):
        row = {
            name: bytes.fromhex(each) if columns[name] == "BLOB" else each
            for name, each in (unpacked(packed) | {"project": project}).items()
            if name in columns
        }
        if tx.run(f"INSERT OR IGNORE INTO {table} ({', '.join(row)}) VALUES ({marks(row)})", *row.values()):
            back.append(row)
    _announce(tx, table, back)
    return len(back)


def chosen_in_turn(tx: Transaction, session: str, seq: int) -> list[Row]:
    sql = f"SELECT row FROM removed WHERE session = ? AND seq = ? AND {CHOSEN}"
    return list(map(unpacked, tx.column(sql, session, seq)))


def _columns(tx: Transaction, table: str) -> dict[str, str]:
    """With their types. Generated ones are not among them."""
    return dict(tx.rows("SELECT name, type FROM pragma_table_info(?)", table))


def _announce(tx: Transaction, table: str, rows: list[Row]) -> None:
    if rows and table == "messages":
        index.defer(tx, (index.message_document(row["n"]) for row in rows))
        memories.rebuild_prompts_showing(tx, *{f"session:{row['session']}" for row in rows})
    elif rows and table == "drafts":
        tx.notices[notices.DRAFT_CHANGED] += [row["id"] for row in rows]
