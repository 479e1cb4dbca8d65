"""Between the sync actor and the store, and between machines."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from memoryd_protocol.common import Counter, Done, Name, Params
from memoryd_protocol.methods import Method
from memoryd_protocol.transfer import Moment, ProjectRecord, RecordId

KIND = "sync"
FORMAT = 1
# In the order in which they are read: what takes away comes before what it is about.
ERASED, PRIVATE = "erased", "private"
SHARD_ORDER = (ERASED, PRIVATE, "verdicts", "memories", "turns", "drafts", "rest")
ShardName = Annotated[str, Meta(pattern=rf"\A({'|'.join(SHARD_ORDER)})(-[0-9a-f]{{1,2}})?\Z")]
# By writer, how many changes it has made. A writer is a machine, until its store is restored or reset.
Clock = Annotated[dict[Name, Counter], Meta(max_length=1_000)]
# `expired` went by age, and `forgotten` with its message.
Gone = Literal["deleted", "expired", "forgotten"]


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A line of a shard."""

    sort: Name
    key: Annotated[str, Meta(max_length=600)]
    # By part. `*` is for every part that is not named.
    clocks: Annotated[dict[Name, Clock], Meta(max_length=20)] = field(default_factory=dict)
    gone: Gone | None = None
    contest: Annotated[str, Meta(pattern=r"\A-?\d{1,19} -?\d{1,19}\Z")] | None = None
    # Of a memory. A use is no new version.
    used: float = 0
    # As in an export.
    record: dict[str, Any] | None = None


class Shard(Struct, frozen=True):
    sha256: str
    # Of what it was made from.
    stamp: str


class Index(Struct, frozen=True, kw_only=True):
    """A machine's table of contents, which it writes last."""

    format: int = FORMAT
    machine: RecordId
    name: Name
    at: Moment
    writer: Name
    # A count and a random mark, by which a machine notices that another has written in its name.
    edition: tuple[Counter, Name]
    # How many erased ids it knows.
    erasures: Counter = 0
    projects: list[ProjectRecord] = field(default_factory=list)
    # Projects that it once sent and no longer does, each with whether it is isolated.
    withheld: dict[RecordId, bool] = field(default_factory=dict)
    shards: dict[ShardName, Shard] = field(default_factory=dict)


class Known(Struct, frozen=True, kw_only=True):
    """What this store has read of a machine, itself included."""

    name: str
    at: Moment
    erasures: int
    withheld: dict[str, bool] = field(default_factory=dict)
    # The `State.intake` that it was read under, the hash of each shard that was, and the carrier's version if all were.
    intake: str = ""
    read: dict[str, str] = field(default_factory=dict)
    version: str | None = None


class State(Struct, frozen=True, kw_only=True):
    generation: str
    edition: tuple[int, str]
    erasures: int
    unsent: int
    # Changes with the projects that are kept out, so that what was passed over is read again.
    intake: str
    machines: dict[str, Known]


class Pass(Struct, frozen=True, kw_only=True):
    """One sync. It fails if the store is replaced meanwhile."""

    generation: str
    writer: str


class Machines(Pass, frozen=True):
    # None forgets one.
    known: dict[str, Known | None]
    # This machine's changes have reached the target.
    sent: bool = False


class Take(Pass, frozen=True, kw_only=True):
    run: str | None
    projects: list[ProjectRecord] = field(default_factory=list)
    entries: list[dict[str, Any]] = field(default_factory=list)
    # Projects that the machine has newly isolated.
    isolate: list[str] = field(default_factory=list)
    # All else of that machine has been taken, so nothing is put off.
    last: bool = False


class Taken(Struct, frozen=True, kw_only=True):
    run: str | None
    counts: dict[str, int] = field(default_factory=dict)
    # Some entry clashes with what a later shard may yet change.
    put_off: bool = False


class Plan(Struct, frozen=True, kw_only=True):
    # By shard.
    stamps: dict[str, str]
    erasures: int
    projects: list[ProjectRecord]
    withheld: dict[str, bool]
    # Changes when something that was sent is taken back for good.
    retractions: str


class ReadShard(Pass, frozen=True):
    name: str
    after: tuple[str, str] = ("", "")


class ShardPage(Struct, frozen=True):
    # JSON, one entry a line.
    lines: str
    after: tuple[str, str] | None


GET_STATE = Method("sync.state", "store", Params, State)
# Gives versions to some of what has changed here. Returns how many changes are left.
NOTICE = Method("sync.notice", "store", Pass, int)
TAKE = Method("sync.take", "store", Take, Taken)
# Finishes the erasing that came from elsewhere.
SCRUB = Method("sync.scrub", "store", Params, Done)
NOTE_MACHINES = Method("sync.note_machines", "store", Machines, Done)
PLAN = Method("sync.plan", "store", Pass, Plan)
READ_SHARD = Method("sync.read_shard", "store", ReadShard, ShardPage)
NEXT_EDITION = Method("sync.next_edition", "store", Pass, tuple[int, str])
