"""Withdrawing a summary whose sources have gone. The summarizer makes it anew from what is left."""

from __future__ import annotations

from memoryd.rules.memory import writing
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.memory import deletion
from memoryd.storage.summaries import episodes
from memoryd.storage.tables import memories, removed
from memoryd_protocol.memories import Origin


def withdraw_summary(tx: Transaction, id: str, origin: Origin) -> bool:
    """With the roll-ups above it, at once, since they quote it. False if it is not ours to take."""
    found = memories.by_ids(tx, [id])
    if not (found and episodes.is_ours(tx, episode := found[0])):
        return False
    parent = tx.value("SELECT parent FROM parents WHERE child = ?", id)
    children = "id IN (SELECT child FROM parents WHERE parent = ?) AND archive_reason = 'rolled_up'"
    for child in memories.select(tx, children, id):
        memories.save(tx, child, writing.unarchived(child), "restored", origin)
    tx.run("UPDATE messages SET summarised = 0 WHERE id IN (SELECT value FROM json_each(?))", episode.sources)
    if tx.run_id:
        removed.take(tx, "summaries", tx.run_id, "episode = ?", id, project=episode.project)
    deletion.withdraw(tx, episode, origin)
    if parent:
        withdraw_summary(tx, parent, origin)
    return True
