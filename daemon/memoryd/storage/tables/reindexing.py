"""Bringing the index up to date with the rows, a little at a time."""

from __future__ import annotations

from memoryd.storage.db.transaction import Transaction
from memoryd.storage.tables import index, memories
from memoryd_protocol.common import Change, Params
from memoryd_protocol.recall import IndexStatus

_DOCUMENTS_AT_ONCE = 100
_REBUILDING = "index_rebuilding"


def rebuild_if_outdated(tx: Transaction) -> None:
    if tx.meta("index_version") != index.VERSION:
        rebuild(tx, Change())


def rebuild(tx: Transaction, params: Change) -> IndexStatus:
    index.reset(tx)
    tx.run("INSERT INTO index_backlog SELECT 2 * n FROM memories UNION ALL SELECT 2 * n + 1 FROM messages")
    tx.run("INSERT OR IGNORE INTO draft_backlog SELECT n FROM drafts")
    tx.set_meta("index_version", index.VERSION)
    tx.set_meta(_REBUILDING, 1)
    tx.notices[index.BACKLOG_GREW].append("")
    catch_up(tx)
    return status(tx, params)


def is_rebuilding(tx: Transaction) -> bool:
    return bool(tx.meta(_REBUILDING))


def status(tx: Transaction, _: Params) -> IndexStatus:
    index.flush(tx)
    return IndexStatus(
        version=index.VERSION,
        indexed=int(tx.value("SELECT total(documents) FROM index_shelves")),
        waiting=tx.value("SELECT count(*) FROM index_backlog"),
        rebuilding=is_rebuilding(tx),
    )


def catch_up(tx: Transaction, most: int = _DOCUMENTS_AT_ONCE) -> bool:
    """The newest first, since they are the likeliest to be asked for. True if more is left."""
    newest = "SELECT document FROM index_backlog ORDER BY document DESC LIMIT ?"
    documents = sorted(
        tx.column(f"DELETE FROM index_backlog WHERE document IN ({newest}) RETURNING document", most)
    )
    among = "n IN (SELECT value / 2 FROM json_each(?) WHERE value % 2 = ?)"
    stored = memories.numbered(tx, among, documents, 0)
    said = {
        n: rest
        for n, *rest in tx.rows(f"SELECT {index.MESSAGE_COLUMNS} FROM messages WHERE {among}", documents, 1)
    }
    for document in documents:
        n, is_message = divmod(document, 2)
        if is_message and n in said:
            index.put_message(tx, n, *said[n])
        elif not is_message and n in stored:
            index.put_memory(tx, n, stored[n])
        else:
            index.remove(tx, document)
    if len(documents) < most:
        tx.run("DELETE FROM meta WHERE key = ?", _REBUILDING)
    return len(documents) == most
