"""What this machine writes: all that it holds and may send, whoever wrote it first."""

from __future__ import annotations

from memoryd.messages import syncing
from memoryd.messages.syncing import Entry, Pass, Plan, ReadShard, ShardPage
from memoryd.rules.sync import clocks
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.sync import ledger, projects, state
from memoryd.storage.sync.ledger import Version
from memoryd.storage.sync.state import SORTS
from memoryd_protocol import codec

_NOTICED_AT_ONCE = 200
_ENTRIES_AT_ONCE, _IDS_AT_ONCE, _PAGE_BYTES = 100, 5_000, 1_000_000
_TRACKING = "sync.tracking"


def notice(tx: Transaction, params: Pass) -> int:
    state.check(tx, params)
    if not tx.meta(_TRACKING):
        tx.set_meta(_TRACKING, 1)
        for sort in SORTS.values():
            if sort.existing:
                tx.run(f"INSERT INTO sync_changes SELECT ?, * FROM ({sort.existing})", sort.name)
    some = "SELECT key FROM sync_ledger INDEXED BY sync_ledger_dirty WHERE dirty AND sort = ? LIMIT ?"
    for name in state.sent_sorts(tx):
        keys = tx.column(some, name, _NOTICED_AT_ONCE)
        for key in keys:
            ledger.notice(tx, SORTS[name], ledger.load(tx, name, key), params.writer)
        if len(keys) == _NOTICED_AT_ONCE:
            return state.unnoticed(tx)
    for sort in SORTS.values():
        for key in {*sort.unwatched(tx)}:
            ledger.notice(tx, sort, ledger.load(tx, sort.name, key), params.writer)
    projects.name_those_to_send(tx)
    return 0


def plan(tx: Transaction, params: Pass) -> Plan:
    state.check(tx, params)
    closed, erasures = projects.withheld(tx), state.erasures(tx)
    withheld, with_turns = projects.once_sent(tx, closed), tx.settings.sync.messages
    policy = sorted(withheld), sorted(_taken_back(tx))
    sent = projects.to_send(tx, closed)
    # A project whose isolation is lifted may never have been sent.
    kept_back = [id for id in sorted(closed) if tx.value("SELECT 1 FROM sync_ledger WHERE project = ?", id)]
    stamps = {
        name: state.stamp(params.writer, changes, policy, kept_back)
        for name, changes in tx.rows("SELECT name, changes FROM sync_shards")
        if with_turns or not name.startswith("turns")
    }
    private = tx.value("SELECT count(*) FROM sync_ledger WHERE sort = 'private'")
    return Plan(
        stamps=stamps | ({syncing.ERASED: state.stamp(params.writer, erasures)} if erasures else {}),
        erasures=erasures,
        projects=sent,
        withheld=withheld,
        retractions=state.stamp(erasures, policy, private, with_turns),
    )


def read_shard(tx: Transaction, params: ReadShard) -> ShardPage:
    state.check(tx, params)
    if params.name == syncing.ERASED:
        ids = tx.column(
            "SELECT id FROM erased WHERE id > ? ORDER BY id LIMIT ?", params.after[1], _IDS_AT_ONCE
        )
        lines = b"".join(_line(Entry(sort=syncing.ERASED, key=id)) for id in ids)
        return ShardPage(lines.decode(), (syncing.ERASED, ids[-1]) if len(ids) == _IDS_AT_ONCE else None)
    closed, taken_back, page = projects.withheld(tx), _taken_back(tx), bytearray()
    following = "shard = ? AND (sort, key) > (?, ?) ORDER BY sort, key LIMIT ?"
    versions = ledger.select(tx, following, params.name, *params.after, _ENTRIES_AT_ONCE)
    for count, version in enumerate(versions, 1):
        writers = clocks.writers(version.clocks)
        theirs = any(
            project == version.project and any(each.startswith(machine) for each in writers)
            for project, machine in taken_back
        )
        if not (theirs or version.project in closed) and (entry := _entry(tx, version, closed)):
            page += _line(entry)
        if count == _ENTRIES_AT_ONCE or len(page) > _PAGE_BYTES:
            return ShardPage(page.decode(), (version.sort, version.key))
    return ShardPage(page.decode(), None)


def _entry(tx: Transaction, version: Version, closed: set[str]) -> Entry | None:
    """One that was written since it was noticed goes under its last clocks; the next sync sends it anew."""
    sort = SORTS[version.sort]
    fields = {"sort": version.sort, "key": version.key, "clocks": version.clocks}
    if version.gone:
        return (
            None if version.gone == ledger.DECLINED else codec.convert(fields | {"gone": version.gone}, Entry)
        )
    held = sort.load(tx, version)
    if (
        held is None
        or held.stays
        or held.project in closed
        or (record := sort.describe(tx, version.key)) is None
    ):
        return None
    used = tx.value("SELECT used_at FROM memories WHERE id = ?", version.key) or 0
    return codec.convert(fields | {"contest": version.contest, "used": used, "record": record}, Entry)


def _taken_back(tx: Transaction) -> set[tuple[str, str]]:
    """Projects that a machine no longer sends, each with how its writers begin. Nobody passes on its part of them."""
    return {
        (project, id[:8])
        for id, known in state.machines(tx).items()
        if known.withheld
        for project in projects.here(tx, known.withheld)
    }


def _line(entry: Entry) -> bytes:
    return codec.dumps(entry) + b"\n"
