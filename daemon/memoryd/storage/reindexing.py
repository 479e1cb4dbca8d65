"""Rebuilding the index from the rows."""

from __future__ import annotations

from memoryd.storage import index, memories
from memoryd.storage.transaction import Transaction

_ROWS_AT_ONCE = 2_000


def rebuild_if_outdated(tx: Transaction) -> None:
    if tx.meta("index_version") == index.VERSION:
        return
    index.reset(tx)
    last = 0
    while batch := memories.numbered(tx, "n > ? ORDER BY n LIMIT ?", last, _ROWS_AT_ONCE):
        for last, memory in batch.items():
            index.put_memory(tx, last, memory)
        index.write_term_changes(tx)
    last = 0
    sql = "SELECT n, project, name, text FROM messages WHERE n > ? ORDER BY n LIMIT ?"
    while rows := tx.rows(sql, last, _ROWS_AT_ONCE):
        for last, project, name, text in rows:
            index.put_message(tx, last, project, name, text)
        index.write_term_changes(tx)
    tx.set_meta("index_version", index.VERSION)
