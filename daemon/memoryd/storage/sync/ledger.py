"""The version of each item. Triggers mark what was written; `notice` finds which parts changed, and counts them."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from memoryd.messages.syncing import Entry
from memoryd.rules.sync import clocks
from memoryd.rules.sync.clocks import Clocks, Order
from memoryd.storage.db.transaction import Transaction, unpacked
from memoryd.storage.transfer.places import Places
from memoryd_protocol import codec

# The part that says whether the item exists.
LIFE = "life"
# Gone from this machine alone: it is neither sent nor deleted elsewhere.
DECLINED = "declined"
UNSENT = "sync.unsent"


class PutOffError(Exception):
    """The entry clashes with something here, which a later shard of the same machine may change."""


@dataclass
class Version:
    sort: str
    key: str
    dirty: bool = True
    shard: str | None = None
    project: str | None = None
    session: str | None = None
    clocks: Clocks = field(default_factory=dict)
    digests: dict[str, int] = field(default_factory=dict)
    gone: str | None = None
    arrived: int | None = None
    contest: str | None = None


class Held(NamedTuple):
    """An item as it is here."""

    parts: dict[str, Any]
    project: str | None = None
    session: str | None = None
    # It neither leaves this machine nor takes changes from another.
    stays: bool = False


class Arrival(NamedTuple):
    entry: Entry
    version: Version
    places: Places
    last: bool

    def order(self, part: str) -> Order:
        return clocks.order(self.version.clocks, self.entry.clocks, part)


class Sort:
    """A kind of item that travels."""

    name: ClassVar[str]
    # Its shards' name, and how many hex digits number them.
    shards: ClassVar[tuple[str, int]] = ("rest", 0)
    # SQL for the keys of what was there before the first sync.
    existing: ClassVar[str | None] = None

    def unwatched(self, tx: Transaction) -> Iterable[str]:
        """Keys that no trigger marks, and that are looked at in every sync."""
        return ()

    def finish(self, tx: Transaction, key: str) -> None:
        """Background work on the item that cannot wait until after it is sent."""

    def load(self, tx: Transaction, version: Version) -> Held | None:
        raise NotImplementedError

    def why_gone(self, tx: Transaction, version: Version) -> str | None:
        """None if no trace of it is needed."""
        return "deleted" if version.clocks else None

    def describe(self, tx: Transaction, key: str) -> dict[str, Any] | None:
        """None if it has gone since it was noticed."""
        raise NotImplementedError

    def take(self, tx: Transaction, arrival: Arrival) -> dict[str, Any]:
        """Returns the parts as the clocks now stand for them. Where the rows differ, that is a change made here."""
        raise NotImplementedError

    def remove(self, tx: Transaction, arrival: Arrival) -> bool:
        """False if it is to stay, and to return to the others."""
        return False


_COLUMNS = list(Version.__dataclass_fields__)


def select(tx: Transaction, condition: str, *values: Any) -> list[Version]:
    rows = tx.rows(f"SELECT {', '.join(_COLUMNS)} FROM sync_ledger WHERE {condition}", *values)
    found = (dict(zip(_COLUMNS, row, strict=True)) for row in rows)
    return [
        Version(**each | {name: unpacked(each[name]) for name in ("clocks", "digests")}) for each in found
    ]


def load(tx: Transaction, sort: str, key: str) -> Version:
    return next(iter(select(tx, "sort = ? AND key = ?", sort, key)), None) or Version(sort, key)


def digests(parts: dict[str, Any]) -> dict[str, int]:
    return {part: zlib.crc32(codec.dumps(value)) for part, value in parts.items()}


def notice(tx: Transaction, sort: Sort, version: Version, writer: str) -> Held | None:
    sort.finish(tx, version.key)
    held, before, was = sort.load(tx, version), version.clocks, (version.shard, version.gone)
    if held is None:
        if (why := sort.why_gone(tx, version)) is None:
            _drop(tx, version)
            return None
        if not version.gone:
            version.gone = why
            if why != DECLINED:
                version.clocks = clocks.advanced(before, writer, [LIFE])
    elif held.stays and not before:
        _drop(tx, version)
        return held
    else:
        now = digests(held.parts)
        changed = [part for part, digest in now.items() if version.digests.get(part) != digest]
        if version.gone not in (None, DECLINED):
            changed.append(LIFE)
        version.clocks = clocks.advanced(before, writer, changed) if before else clocks.first(writer)
        version.digests, version.gone = now, None
        version.project, version.session = held.project, held.session
    if version.clocks != before:
        tx.set_meta(UNSENT, (tx.meta(UNSENT) or 0) + 1)
    # A use or a withdrawal changes no clock, but a watched item is looked at only when its rows were written.
    if sort.existing or version.clocks != before or was != (_shard(sort, version.key), version.gone):
        store(tx, sort, version)
    elif version.dirty:
        tx.run("UPDATE sync_ledger SET dirty = 0 WHERE sort = ? AND key = ?", version.sort, version.key)
    return held


def store(tx: Transaction, sort: Sort, version: Version) -> None:
    version.shard, version.dirty = _shard(sort, version.key), False
    row = vars(version)
    tx.run(f"INSERT OR REPLACE INTO sync_ledger VALUES ({', '.join('?' * len(row))})", *row.values())
    _touch(tx, version.shard)


def _shard(sort: Sort, key: str) -> str:
    name, digits = sort.shards
    return f"{name}-{zlib.crc32(key.encode()) % 16**digits:0{digits}x}" if digits else name


def _drop(tx: Transaction, version: Version) -> None:
    tx.run("DELETE FROM sync_ledger WHERE sort = ? AND key = ?", version.sort, version.key)
    if version.shard:
        _touch(tx, version.shard)


def _touch(tx: Transaction, shard: str) -> None:
    tx.run("INSERT INTO sync_shards VALUES (?, 1) ON CONFLICT DO UPDATE SET changes = changes + 1", shard)


def undid_a_sync(tx: Transaction, run: str | None) -> bool:
    return bool(run and tx.value("SELECT 1 FROM runs WHERE undone_by = ? AND kind = 'sync'", run))
