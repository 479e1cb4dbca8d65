"""A draft from another machine stands in for its message, so that it is found, forgotten and erased like one."""

from __future__ import annotations

from memoryd.storage.capture import events
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.tables import index
from memoryd_protocol.drafts import Draft
from memoryd_protocol.events import Message

TOPIC = "quote"
_QUOTES = f"events JOIN messages ON event = events.n WHERE topic = '{TOPIC}'"


def put(tx: Transaction, draft: Draft) -> None:
    if not (draft.session and draft.turn is not None and draft.role):
        return
    if tx.value(
        "SELECT 1 FROM messages JOIN events ON events.n = event WHERE messages.session = ?1 AND messages.seq = ?2"
        " AND (topic != ?3 OR id = ?4) UNION ALL SELECT 1 FROM removed WHERE id = ?4 AND source = 'messages'",
        *(draft.session, draft.turn, TOPIC, draft.id),
    ):
        return
    turn = {"session": draft.session, "seq": draft.turn, "project": draft.project, "at": draft.at}
    arrival = tx.value(
        "SELECT n FROM events WHERE session = ? AND topic = ? AND seq = ?", draft.session, TOPIC, draft.turn
    ) or tx.insert(
        "events", turn | {"topic": TOPIC, "digest": b"", "arrived_at": tx.now, "branch": draft.branch}
    )
    events.add_message(
        tx, arrival, turn, Message(role=draft.role, text=draft.text), draft.id, summarised=True
    )


def drop(tx: Transaction, condition: str, *values: object) -> None:
    picked = f"SELECT messages.n FROM {_QUOTES} AND {condition}"
    for n in tx.column(f"DELETE FROM messages WHERE n IN ({picked}) RETURNING n", *values):
        index.remove(tx, index.message_document(n))


def count(tx: Transaction) -> int:
    return int(tx.value(f"SELECT count(*) FROM {_QUOTES}"))
