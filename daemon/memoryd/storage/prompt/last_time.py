"""The project's last conversation: its episode, or its messages while it has none."""

from __future__ import annotations

from memoryd.messages.prompting import LastTime
from memoryd.rules.capture.drafts import STANDING
from memoryd.storage.db.transaction import Transaction, moment
from memoryd.storage.tables import memories
from memoryd.storage.tables.callers import Caller

_QUOTED_CHARS = 2_000


def find(tx: Transaction, caller: Caller) -> LastTime | None:
    owner = f"project:{caller.project}"
    # A roll-up is no conversation; what it rolled up still is.
    recent = memories.select(
        tx,
        "owner = ? AND kind = 'episode' AND level IN ('event', 'session') ORDER BY at DESC LIMIT 8",
        owner,
    )
    recent = [each for each in recent if not caller.session or each.origin.session != caller.session]
    withdrawn = [each for each in recent if memories.is_withdrawn(each) or each.superseded_by]
    episode = next((each for each in recent if each not in withdrawn), None)
    # Where an episode was put away, its messages must not take its place.
    passed_over = [caller.session or "", *(each.origin.session or "" for each in withdrawn)]
    for session, at, agent in tx.rows(
        "SELECT session, at, (SELECT agent FROM events WHERE events.n = event) FROM messages"
        " WHERE owner = ? AND session NOT IN (SELECT value FROM json_each(?)) ORDER BY at DESC, n DESC LIMIT 1",
        *(owner, passed_over),
    ):
        if episode is None or (episode.origin.session != session and episode.at < moment(at)):
            last = LastTime(at=moment(at), agent=agent)
            return None if _was_taken_back(tx, session) else _from_messages(tx, owner, session, last)
    return LastTime(at=episode.at, agent=episode.origin.agent, episode=episode) if episode else None


def _was_taken_back(tx: Transaction, session: str) -> bool:
    """Quoting a conversation could bring back what was hidden, forgotten, deleted or discarded of it."""
    written = "SELECT memory FROM revisions WHERE session = ?1 AND action = 'created'"
    return bool(
        tx.value(
            f"SELECT 1 FROM memories WHERE id IN ({written}) AND (hidden OR archive_reason = 'forgotten')"
            f" UNION ALL SELECT 1 FROM snapshots WHERE id IN ({written})"
            " UNION ALL SELECT 1 FROM drafts WHERE state = 'discarded' AND session = ?1 AND signal = ?2 LIMIT 1",
            *(session, STANDING),
        )
    )


def _from_messages(tx: Transaction, owner: str, session: str, last: LastTime) -> LastTime:
    def said(role: str, direction: str) -> str:
        sql = "SELECT substr(text, 1, ?) FROM messages WHERE session = ? AND +owner = ? AND role = ?"
        return (
            tx.value(
                f"{sql} ORDER BY seq {direction}, n {direction} LIMIT 1", _QUOTED_CHARS, session, owner, role
            )
            or ""
        )

    asked = list(dict.fromkeys(filter(None, (said("user", "ASC"), said("user", "DESC")))))
    return LastTime(
        at=last.at, agent=last.agent, session=session, asked=asked, ended=said("assistant", "DESC")
    )
