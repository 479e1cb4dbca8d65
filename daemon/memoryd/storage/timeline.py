"""Browsing the pyramid, and counting what is stored."""

from __future__ import annotations

from collections import Counter

from memoryd.rules import periods, times
from memoryd.storage import callers, filters, memories, recall
from memoryd.storage.transaction import Transaction, moment
from memoryd_protocol.errors import invalid
from memoryd_protocol.recall import Recall
from memoryd_protocol.timeline import Browse, GetStats, Page, Stats

# Every zone's offset is a multiple of this, so one such slot never spans two local months.
_SLOT_SECONDS = 900


def browse(tx: Transaction, params: Browse) -> Page:
    if params.id:
        return _sources(tx, params, params.id)
    visible, owners = callers.find_reader(tx, params).sees(params.scope)
    asked = Recall(
        kind=params.kind or "episode",
        level=params.level,
        tags=params.tags,
        since=params.since,
        until=params.until,
    )
    conditions = filters.on_memories(tx, asked)
    conditions.add(f"{visible} AND NOT hidden", *owners)
    deep = bool(params.level or params.period)
    conditions.add(
        "(state = 'active' OR ? OR (? AND archive_reason = 'rolled_up'))", params.include_archived, deep
    )
    if params.period:
        if (period := periods.parse(params.period)) is None:
            raise invalid("period", "must look like 2026, 2026-03, 2026-W10 or 2026-03-02")
        zone = tx.config.zone
        within = times.instant(str(period.first), zone), times.last_instant(str(period.last), zone)
        larger = periods.LEVELS[periods.LEVELS.index(period.level) + 1 :]
        conditions.add(
            "at BETWEEN ? AND ? AND coalesce(level, '') NOT IN (SELECT value FROM json_each(?))",
            *within,
            larger,
        )
    page = f"{conditions} ORDER BY at DESC, n DESC LIMIT ? OFFSET ?"
    return Page(
        entries=list(
            map(recall.memory_hit, memories.select(tx, page, *conditions.values, params.limit, params.offset))
        ),
        total=tx.value(f"SELECT count(*) FROM memories WHERE {conditions}", *conditions.values),
    )


def stats(tx: Transaction, params: GetStats) -> Stats:
    visible, owners = callers.find_reader(tx, params).sees(params.scope)

    def count(column: str, condition: str = "NOT hidden") -> dict[str, int]:
        sql = f"SELECT {column}, count(*) FROM memories WHERE {visible} AND {condition} GROUP BY 1 ORDER BY 1"
        return dict(tx.rows(sql, *owners))

    months: Counter[str] = Counter()
    for slot, number in count(f"CAST(at / {_SLOT_SECONDS} AS INTEGER)").items():
        months[times.local_date(moment(int(slot) * _SLOT_SECONDS), tx.config.zone)[:7]] += number
    return Stats(
        kind=count("kind"),
        level=count("level", "NOT hidden AND level NOT NULL"),
        period=dict(months),
        state=count("iif(hidden, 'hidden', state)", "1"),
    )


def _sources(tx: Transaction, params: Browse, id: str) -> Page:
    among, ids = "id IN (SELECT value FROM json_each(?))", memories.load(tx, id).sources
    hits = [
        *map(recall.memory_hit, memories.select(tx, f"{among} AND NOT hidden", ids)),
        *recall.message_hits(tx, f"{among} ORDER BY seq, n", ids).values(),
    ]
    hits.sort(key=lambda hit: hit.at)
    return Page(entries=hits[params.offset : params.offset + params.limit], total=len(hits))
