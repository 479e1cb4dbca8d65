"""Taking back what an import brought besides memories."""

from __future__ import annotations

from memoryd.storage.db.transaction import Transaction
from memoryd.storage.memory import deletion, group_changes, retention
from memoryd.storage.summaries import episodes
from memoryd.storage.tables import memories
from memoryd_protocol import notices
from memoryd_protocol.memories import Origin

_EVENTS_AT_ONCE = 200


def remove_some(tx: Transaction, run: str, undo: str) -> bool:
    """True while more is left."""
    tx.run_id = undo
    if arrivals := tx.column("SELECT n FROM events WHERE run = ? LIMIT ?", run, _EVENTS_AT_ONCE):
        _remove_events(tx, arrivals)
        return True
    tx.run("DELETE FROM revisions WHERE memory IN (SELECT id FROM snapshots WHERE run = ?)", run)
    tx.run("DELETE FROM snapshots WHERE run = ?", run)
    tx.notices[notices.DRAFT_CHANGED] += tx.column("DELETE FROM drafts WHERE run = ? RETURNING id", run)
    group_changes.drop_empty(tx, "run = ?", run)
    return False


def _remove_events(tx: Transaction, arrivals: list[int]) -> None:
    among = "IN (SELECT value FROM json_each(?))"
    retention.remove_messages(tx, tx.column(f"SELECT n FROM messages WHERE event {among}", arrivals))
    sessions = list(set(tx.column(f"DELETE FROM events WHERE n {among} RETURNING session", arrivals)))
    memories.rebuild_prompts_showing(tx, *(f"session:{session}" for session in sessions))
    emptied = f"session {among} AND session NOT IN (SELECT session FROM events)"
    for episode in memories.select(tx, f"id IN (SELECT episode FROM summaries WHERE {emptied})", sessions):
        if episodes.is_ours(tx, episode):
            deletion.withdraw(tx, episode, Origin(by="import", reason="its conversation's import was undone"))
