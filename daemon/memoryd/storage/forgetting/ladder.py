"""Taking memories down the ladder, and saying when that will happen."""

from __future__ import annotations

from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec

from memoryd.messages.forgetting import Descend, Descended, Survey, Surveyed
from memoryd.rules.memory import heat, ladder
from memoryd.rules.memory.ladder import Rung, Standing
from memoryd.rules.text import entries
from memoryd.rules.text.containers import one_line
from memoryd.storage.db.transaction import Transaction, unpacked
from memoryd.storage.memory import deletion, retention
from memoryd.storage.tables import index, memories, runs
from memoryd_protocol import notices
from memoryd_protocol.forgetting import Forecast, GetHeat, HeatCurve, HeatPoint, Step
from memoryd_protocol.memories import Origin

_ROWS_IN_A_PAGE = 500
# A survey holds up no writer, so it need not give way as often.
_ROWS_IN_A_SURVEY = 5_000
_EXCERPT_CHARS = 80
_BY = "heat-forget"

_STANDINGS = f"""
SELECT n, id, kind, level, about_user, confirmed, importance, quality, pin, state, at, used_at, recalls,
    window_start, archived_at,
    (priority > 0 AND deliberate ->> 'priority' IS 'person')
    OR group_n IN (SELECT n FROM groups WHERE priority > 0 AND prioritised_by = 'person')
    OR group_n IN (SELECT group_n FROM applied WHERE by = 'person' AND group_n NOT NULL)
    OR EXISTS (SELECT 1 FROM applied WHERE memory = id AND by = 'person'),
    (SELECT until FROM reprieves WHERE memory = id),
    iif(importance < {ladder.DELETED_BELOW_IMPORTANCE}, (
        SELECT max(at) FROM (
            SELECT at FROM revisions WHERE memory = id AND (before ->> 'text' NOT NULL OR action = 'superseded')
            UNION ALL SELECT at FROM verdicts WHERE older = id UNION ALL SELECT at FROM verdicts WHERE newer = id
        )
    ), NULL),
    deliberate
FROM memories WHERE n > ?1 AND n <= ?2
    -- What follows only spares the rule memories for which nothing can be due by the horizon.
    AND CASE
        WHEN kind = 'episode' THEN state = 'active' OR ?6
        WHEN confirmed OR about_user THEN 0
        WHEN state = 'active' AND pin IS NULL
            THEN importance < {ladder.ARCHIVED_BELOW_IMPORTANCE} AND used_at + 86400 * (?5 ->> kind) <= ?3
        ELSE (state = 'active' OR quality < {ladder.DELETED_BELOW_QUALITY}) AND used_at + 86400 * (?4 ->> kind) <= ?3
    END
"""
# What a step changes. A pass may take tens of thousands, so it is done in SQL and not through `save`.
_CHANGES = {
    "unpin": (
        "unpinned",
        "pin = NULL, deliberate = json_remove(deliberate, '$.pin')",
        "'pin', pin, 'deliberate', json(deliberate)",
    ),
    "archive": (
        "archived",
        "state = 'archived', archived_at = ?2, archive_reason = 'cold'",
        "'state', state, 'archived_at', archived_at, 'archive_reason', archive_reason",
    ),
}


def survey(tx: Transaction, params: Survey) -> Surveyed:
    asked = params.forecast
    horizon = tx.now + timedelta(days=asked.days)
    start, end, following = _page(tx, params.after, _ROWS_IN_A_SURVEY)
    if asked.id:
        end, following = tx.value("SELECT n FROM memories WHERE id = ?", memories.load(tx, asked.id).id), None
        start = end - 1
    ahead = [
        (rung, memory.id)
        for memory in _standings(tx, start, end, horizon)
        for rung in ladder.schedule(memory, tx.now, tx.settings)
        if rung.at <= horizon
    ]
    listed = [each for each in ahead if not params.listed_until or each[0].at < params.listed_until]
    soonest = sorted(listed, key=lambda each: each[0].at)[: asked.limit]
    words = {memory.id: entries.words(memory) for memory in memories.by_ids(tx, {id for _, id in soonest})}
    steps = [
        Step(id=id, action=rung.action, at=rung.at, why=rung.why, excerpt=one_line(words[id], _EXCERPT_CHARS))
        for rung, id in soonest
    ]
    counts = Counter[str](rung.action for rung, _ in ahead)
    if not (asked.id or params.after):
        expiring = retention.expiring_messages(tx, horizon)
        counts.update("delete" for _ in expiring)
        # Before the memories that are due with them, so that a short list shows what cannot be undone.
        for at, id, why in reversed(expiring[: asked.limit]):
            excerpt = one_line(tx.value("SELECT text FROM messages WHERE id = ?", id), _EXCERPT_CHARS)
            steps.insert(0, Step(id=id, action="delete", at=at, why=why, excerpt=excerpt, is_message=True))
    return Surveyed(forecast=Forecast(steps=steps, counts=dict(counts)), after=following)


def heat_curve(tx: Transaction, params: GetHeat) -> HeatCurve:
    memory = memories.load(tx, params.id)
    n, forget = tx.value("SELECT n FROM memories WHERE id = ?", memory.id), tx.settings.forget
    steps = {
        rung.action
        for standing in _standings(tx, n - 1, n, datetime.max.replace(tzinfo=UTC))
        for rung in ladder.schedule(standing, tx.now, tx.settings)
        if forget.enabled
    }
    points = heat.curve(memory, tx.now, tx.now + timedelta(days=params.days), forget)
    return HeatCurve(
        points=[HeatPoint(at=at, heat=value) for at, value in points],
        unpin_below=heat.COLD if "unpin" in steps else None,
        # An episode is archived by its age.
        archive_below=ladder.VERY_COLD if "archive" in steps and memory.kind != "episode" else None,
    )


def descend(tx: Transaction, params: Descend) -> Descended:
    runs.enter(tx, params.run)
    start, end, following = _page(tx, params.after, _ROWS_IN_A_PAGE)
    due: dict[Rung, list[Standing]] = {}
    for memory in _standings(tx, start, end, tx.now):
        if (rung := next(ladder.schedule(memory, tx.now, tx.settings), None)) and rung.at <= tx.now:
            due.setdefault(rung, []).append(memory)
    for rung, members in due.items():
        origin = Origin(by=_BY, reason=rung.why)
        if rung.action == "delete":
            for doomed in memories.by_ids(tx, (member.id for member in members)):
                deletion.remove(tx, doomed, origin)
        else:
            _step(tx, rung.action, members, origin)
    return Descended(after=following)


def _page(tx: Transaction, after: int, rows: int) -> tuple[int, int, int | None]:
    last = tx.value("SELECT n FROM memories WHERE n > ? ORDER BY n LIMIT 1 OFFSET ?", after, rows - 1)
    return after, last or 2**62, last


def _standings(tx: Transaction, start: int, end: int, horizon: datetime) -> list[Standing]:
    idle = (ladder.least_idle_days(tx.settings.forget, level) for level in (heat.COLD, ladder.VERY_COLD))
    # A second more, so that rounding never keeps a memory from the rule.
    due_by = horizon.timestamp() + 1
    rows = tx.rows(_STANDINGS, start, end, due_by, *idle, tx.settings.timeline.archive == "delete")
    return msgspec.convert([(*row[:-1], unpacked(row[-1])) for row in rows], list[Standing], strict=False)


def _step(tx: Transaction, step: str, members: list[Standing], origin: Origin) -> None:
    action, assignments, before = _CHANGES[step]
    numbers = [member.n for member in members]
    tx.run(
        "INSERT INTO revisions (memory, action, at, origin, run, before)"
        f" SELECT id, ?, ?, ?, ?, json_object('version', version, 'updated_at', updated_at, {before})"
        " FROM memories WHERE n IN (SELECT value FROM json_each(?))",
        *(action, tx.now, origin, tx.run_id, numbers),
    )
    tx.run(
        f"UPDATE memories SET {assignments}, version = version + 1, updated_at = ?2"
        " WHERE n IN (SELECT value FROM json_each(?1))",
        *(numbers, tx.now),
    )
    if step == "archive":
        index.defer(tx, map(index.memory_document, numbers))
    tx.notices[notices.MEMORY_CHANGED] += [member.id for member in members]
