"""Which memories and drafts a later one has outdated. They are kept, and only withheld from prompts."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from memoryd.storage.db.transaction import Transaction
from memoryd.storage.tables.callers import Caller
from memoryd_protocol.conflicts import Ground
from memoryd_protocol.memories import Memory
from memoryd_protocol.recall import Reach

# It lapses with the statement that it rests on, unless that was only outdated in its turn.
IN_FORCE = """NOT reversed AND (
    EXISTS (SELECT 1 FROM drafts WHERE drafts.id = newer AND state != 'discarded')
    OR EXISTS (SELECT 1 FROM memories WHERE memories.id = newer AND NOT hidden AND archive_reason IS NOT 'forgotten')
)"""


class Said(NamedTuple):
    """A memory or a draft."""

    id: str
    text: str
    at: float
    # These three are of a draft.
    role: str | None
    session: str | None
    turn: int | None


class Verdict(NamedTuple):
    newer: str
    ground: Ground
    at: float


def add(
    tx: Transaction,
    older: str,
    newer: str,
    ground: Ground,
    at: datetime,
    project: str | None,
    session: str | None,
) -> bool:
    """False if the pair was judged before."""
    sql = "INSERT OR IGNORE INTO verdicts (older, newer, ground, at, project, session) VALUES (?, ?, ?, ?, ?, ?)"
    return bool(tx.run(sql, older, newer, ground, at, project, session))


def reverse(tx: Transaction, one: str, other: str) -> bool:
    pair = "(older = ?1 AND newer = ?2) OR (older = ?2 AND newer = ?1)"
    return bool(tx.run(f"UPDATE verdicts SET reversed = 1 WHERE {pair}", one, other))


def against(
    tx: Transaction, caller: Caller, ids: Iterable[str], reach: Reach | None = None
) -> dict[str, Verdict]:
    """For each of `ids` that is outdated where the caller stands, the latest verdict."""
    visible, owners = caller.sees(reach)
    rows = tx.rows(
        "SELECT older, newer, ground, at FROM verdicts WHERE older IN (SELECT value FROM json_each(?))"
        f" AND +{visible} AND {IN_FORCE} ORDER BY at",
        *(list(ids), *owners),
    )
    return {older: Verdict(*rest) for older, *rest in rows}


def latest(
    tx: Transaction, caller: Caller, most: int, reach: Reach | None = None
) -> list[tuple[Said, Said, Ground]]:
    """Each outdated statement with the one that outdated it, the latest first."""
    visible, owners = caller.sees(reach)
    newest = (
        f"SELECT older, newer, ground FROM verdicts WHERE {visible} AND {IN_FORCE} ORDER BY at DESC LIMIT ?"
    )
    if not (pairs := tx.rows(newest, *owners, most)):
        return []
    among = "id IN (SELECT value FROM json_each(?1))"
    rows = tx.rows(
        f"SELECT id, text, at, role, session, turn FROM drafts WHERE {among}"
        f" UNION ALL SELECT id, text, at, NULL, NULL, NULL FROM memories WHERE {among}",
        [id for pair in pairs for id in pair[:2]],
    )
    said = {row[0]: Said(*row) for row in rows}
    return [(said[older], said[newer], ground) for older, newer, ground in pairs if older in said]


def holding(tx: Transaction, caller: Caller, memories: list[Memory]) -> list[Memory]:
    outdated = against(tx, caller, (each.id for each in memories)) if memories else {}
    return [each for each in memories if each.id not in outdated]
