"""Lesson drafts: one for each memory that was corrected, awaiting a judgement."""

from __future__ import annotations

from memoryd.messages.refining import LESSON, LESSON_DRAFTED
from memoryd.rules.refine import lessons
from memoryd.rules.text.sameness import canonical, fingerprint
from memoryd.storage.db.transaction import Transaction, new_id, unpacked
from memoryd_protocol import notices
from memoryd_protocol.memories import Memory, Origin

AWAITING = "state = 'awaiting' AND original NOT NULL AND about ->> 0 = ?"
_QUEUED = "FROM refine_queue JOIN memories ON n = memory WHERE stage = 'lessons'"


def note(tx: Transaction, before: Memory, after: Memory, origin: Origin) -> None:
    """`after` is `before` in other words, or its successor."""
    same = canonical(before.text) == canonical(after.text)
    if same or {before.kind, after.kind} & {"episode", "lesson"} or origin.by == "import":
        return
    earlier = tx.rows(
        f"DELETE FROM drafts WHERE ({AWAITING}) OR ({AWAITING}) RETURNING id, original, count, about, project",
        before.id,
        after.id,
    )
    id, original, count, quoted, project = (
        earlier[0] if earlier else (new_id(), before.text, 0, "[]", before.project)
    )
    tx.notices[notices.DRAFT_CHANGED].append(id)
    if not teaches(original, project, after):
        return
    text = lessons.template(original, after.text)
    draft = {"id": id, "text": text, "fingerprint": fingerprint(text), "signal": LESSON, "state": "awaiting"}
    # With the memory that the original is from, so that erasing that one finds the draft.
    ids = list(dict.fromkeys([after.id, before.id, *unpacked(quoted)]))
    about = {"about": ids, "original": original, "count": count + 1}
    where = {"project": after.project, "session": origin.session, "run": tx.run_id}
    tx.insert("drafts", draft | about | where | {"at": tx.now, "created_at": tx.now})
    agents = {before.origin.agent, after.origin.agent, origin.agent}
    if earlier:
        agents.update(tx.column(f"SELECT agent {_QUEUED} AND id IN (?, ?)", before.id, after.id))
    tx.run(
        "INSERT OR REPLACE INTO refine_queue (stage, memory, at, agent)"
        " SELECT 'lessons', n, ?, ? FROM memories WHERE id = ?",
        *(tx.now, agents.pop() if len(agents) == 1 else None, after.id),
    )
    tx.notices[LESSON_DRAFTED].append(id)


def teaches(original: str, project: str | None, memory: Memory) -> bool:
    """Not once the correction is taken back, nor if a lesson would quote a project's words outside it."""
    return canonical(original) != canonical(memory.text) and project in (None, memory.project)


def expire_unqueued(tx: Transaction) -> None:
    """Those whose memory is gone or put away."""
    if expired := tx.column(
        f"UPDATE drafts SET state = 'expired' WHERE state = 'awaiting' AND about ->> 0 NOT IN (SELECT id {_QUEUED})"
        " RETURNING id"
    ):
        tx.notices[notices.DRAFT_CHANGED] += expired
