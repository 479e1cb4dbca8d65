"""Removing what has outlived its retention, and giving the space back."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from memoryd.storage.db.transaction import Transaction, moment
from memoryd.storage.tables import erased_ids, index, reindexing
from memoryd.storage.tables.removed import CHOSEN
from memoryd_protocol.common import Params
from memoryd_protocol.settings import ALL_DAYS, ALL_MESSAGES

_ROWS_AT_ONCE = 2_000
_PAGES_AT_ONCE = 500


def retire(tx: Transaction, _: Params) -> dict[str, int]:
    forget, capture = tx.settings.forget, tx.settings.capture

    def ago(days: float) -> datetime:
        return datetime.min.replace(tzinfo=UTC) if days == ALL_DAYS else tx.now - timedelta(days=days)

    def drop(table: str, condition: str, *values: object) -> int:
        some = f"SELECT rowid FROM {table} WHERE {condition} LIMIT {_ROWS_AT_ONCE}"
        return tx.run(f"DELETE FROM {table} WHERE rowid IN ({some})", *values)

    history, idle = ago(forget.history_days), ago(forget.session_days)
    tx.run("DELETE FROM reprieves WHERE until < ?", tx.now)
    tx.run("DELETE FROM attempts WHERE retry_at < ?", max(history, idle))
    tx.run("DELETE FROM refined WHERE at < ?", history)
    tx.run("DELETE FROM requests WHERE at < ?", ago(1))
    # A session in which a person applied something stays, so that what they applied stays protected.
    tx.run("UPDATE sessions SET sections = NULL, receipt = NULL WHERE seen_at < ? AND receipt NOT NULL", idle)
    drop("shown", "session IN (SELECT id FROM sessions WHERE seen_at < ?)", idle)
    unneeded = (
        "group_n IS NULL AND id NOT IN (SELECT session FROM applied WHERE by = 'person'"
        " UNION ALL SELECT session FROM messages)"
    )
    emptied = "arrived_at < ? AND n <= ? AND NOT EXISTS (SELECT 1 FROM messages WHERE event = events.n)"
    if capture.message_days < ALL_DAYS:
        old = f"{CHOSEN} AND event IN (SELECT n FROM events WHERE arrived_at < ?)"
        erased_ids.add_messages(tx, f"id IN (SELECT id FROM removed WHERE {old})", ago(capture.message_days))
        tx.run(
            f"DELETE FROM removed WHERE cause IN (SELECT id FROM removed WHERE {old})",
            ago(capture.message_days),
        )
    tx.run("DELETE FROM removed WHERE cause IN (SELECT id FROM runs WHERE finished_at < ?)", history)
    idled = "scheduled AND NOT EXISTS (SELECT 1 FROM revisions WHERE run = runs.id)"
    # Without the draft that outdated it, an old statement would hold again.
    settled = "state != 'pending' AND (state = 'discarded' OR id NOT IN (SELECT newer FROM verdicts))"
    retired = {
        "expired_messages": remove_messages(tx, _expired_messages(tx, ago(capture.message_days))),
        "expired_events": drop("events", emptied, ago(capture.message_days), captured_through(tx)),
        "expired_drafts": drop("drafts", f"{settled} AND created_at < ?", history),
        "expired_sessions": drop("sessions", f"seen_at < ? AND {unneeded}", idle),
        "expired_snapshots": drop("snapshots", "at < ?", ago(forget.snapshot_days)),
        # History is read backwards, so only its oldest end may go, whatever a wrong clock wrote.
        "expired_revisions": drop("revisions", "n < ?", _first_kept_revision(tx, history)),
        "expired_runs": drop("runs", f"finished_at < ? OR (finished_at < ? AND {idled})", history, idle),
    }
    return {name: count for name, count in retired.items() if count}


def remove_messages(tx: Transaction, numbers: Iterable[int]) -> int:
    removed = tx.column(
        "DELETE FROM messages WHERE n IN (SELECT value FROM json_each(?)) RETURNING n", list(numbers)
    )
    index.defer(tx, map(index.message_document, removed))
    return len(removed)


def surplus_messages(tx: Transaction, session: str) -> list[int]:
    """Summarised ones beyond the newest that are kept, once their drafts have been looked for."""
    if tx.settings.capture.keep_messages == ALL_MESSAGES:
        return []
    beyond = "SELECT n, event FROM messages WHERE session = ? AND summarised ORDER BY seq DESC, n DESC"
    sql = f"SELECT n FROM ({beyond} LIMIT -1 OFFSET ?) WHERE event <= ?"
    return tx.column(sql, session, tx.settings.capture.keep_messages, captured_through(tx))


def expiring_messages(tx: Transaction, horizon: datetime) -> list[tuple[datetime, str, str]]:
    """When, which and why, the soonest first. One that awaits its summary is taken to get it by a later horizon."""
    capture = tx.settings.capture
    if (capture.keep_messages, capture.message_days) == (ALL_MESSAGES, ALL_DAYS):
        return []
    summarising = tx.settings.summary.mode != "off"
    expiring = []
    for id, arrived_at, summarised, position in tx.rows(
        "SELECT id, arrived_at, done, sum(done) OVER (PARTITION BY session ORDER BY seq DESC, n DESC)"
        " FROM (SELECT messages.n, id, messages.session, messages.seq, arrived_at, summarised OR ? AS done"
        "  FROM messages JOIN events ON events.n = event)",
        summarising and horizon > tx.now,
    ):
        at = max(tx.now, moment(arrived_at) + timedelta(days=capture.message_days))
        if summarised and position > capture.keep_messages:
            expiring.append(
                (tx.now, id, f"a message beyond the {capture.keep_messages} of capture.keep_messages")
            )
        elif (summarised or not summarising) and capture.message_days < ALL_DAYS and at <= horizon:
            expiring.append((at, id, f"a message, and capture.message_days is {capture.message_days:g}"))
    return sorted(expiring)


def message_end(tx: Transaction, id: str) -> datetime | None:
    """Until when a removed message can be restored, if the user set a limit."""
    days = tx.settings.capture.message_days
    arrived_at = tx.value(
        "SELECT arrived_at FROM events WHERE n IN (SELECT event FROM removed WHERE id = ?)", id
    )
    return moment(arrived_at) + timedelta(days=days) if arrived_at and days < ALL_DAYS else None


def captured_through(tx: Transaction) -> int:
    return int(tx.value("SELECT value FROM meta WHERE key = 'cursor.draft-capture'") or 0)


def shrink(tx: Transaction, _: Params) -> bool:
    # A long backlog is left to the store's own time; the next pass gives that space back.
    long = tx.value("SELECT 1 FROM index_backlog LIMIT 1 OFFSET ?", _ROWS_AT_ONCE)
    merged = not long and (reindexing.catch_up(tx) or index.merge_some(tx))
    tx.run(f"PRAGMA incremental_vacuum({_PAGES_AT_ONCE})")
    return merged or bool(tx.value("PRAGMA freelist_count"))


def _expired_messages(tx: Transaction, before: datetime) -> list[int]:
    # What arrived after a turn that is still kept is not old, whatever a clock that was behind wrote.
    kept = tx.value(
        "SELECT n FROM events WHERE arrived_at BETWEEN ? AND ? ORDER BY n LIMIT 1", before, tx.now
    )
    through = min(captured_through(tx), kept or 2**62)
    old = tx.column(
        "SELECT messages.n FROM events JOIN messages ON event = events.n"
        " WHERE arrived_at < ? AND events.n <= ? AND (summarised OR ?) LIMIT ?",
        *(before, through, tx.settings.summary.mode == "off", _ROWS_AT_ONCE),
    )
    crowded = "SELECT session FROM messages WHERE summarised GROUP BY session HAVING count(*) > ?"
    sessions = [] if old else tx.column(crowded, tx.settings.capture.keep_messages)
    return old or [n for session in sessions for n in surplus_messages(tx, session)][:_ROWS_AT_ONCE]


def _first_kept_revision(tx: Transaction, since: datetime) -> int:
    return int(tx.value("SELECT n FROM revisions WHERE at >= ? ORDER BY n LIMIT 1", since) or 2**62)
