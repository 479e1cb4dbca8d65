"""The memory, and the messages that write and read one."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType, field

from memoryd_protocol.common import (
    MAX_BATCH,
    Change,
    Counter,
    Directory,
    Id,
    Name,
    Params,
    Result,
    SessionId,
    Tags,
    Text,
    Time,
    check_not_blank,
    check_time,
)
from memoryd_protocol.errors import invalid

Kind = Literal["preference", "env", "fact", "decision", "lesson", "knowledge", "task", "note", "episode"]
Level = Literal["event", "session", "day", "week", "month", "year"]
Scope = Literal["global", "project", "session"]
Pin = Literal["core", "base"]
PinChoice = Literal["core", "base", "none"]
Epistemic = Literal["observed", "inferred", "subjective"]
State = Literal["active", "archived"]
Writer = Literal["person", "agent", "summary", "refine", "import", "repository"]
ArchiveReason = Literal["forgotten", "superseded", "rolled_up", "cold", "one_off"]
StageSort = Literal["memory", "draft", "message"]
Title = Annotated[str, Meta(max_length=200)]
Cues = Annotated[Sequence[Annotated[str, Meta(max_length=200)]], Meta(max_length=64)]
# Files or folders. They are stored relative to the root of the repository.
Files = Annotated[Sequence[Annotated[str, Meta(max_length=1_000)]], Meta(max_length=32)]
Importance = Annotated[int, Meta(ge=1, le=5)]
Priority = Annotated[int, Meta(ge=0, le=100)]


class Origin(Result, frozen=True, kw_only=True):
    """Who wrote something. `by` is a `Writer`, or a message's role; `turn` is the turn's `seq`."""

    by: str
    agent: str | None = None
    session: str | None = None
    turn: int | None = None
    reason: str | None = None


class Memory(Result, frozen=True, kw_only=True):
    id: str
    version: int
    text: str
    title: str = ""
    tags: list[str] = field(default_factory=list)
    cues: list[str] = field(default_factory=list)
    # It is told when one of these is opened or edited.
    files: list[str] = field(default_factory=list)
    kind: Kind = "note"
    level: Level | None = None
    bucket: str | None = None
    key: str | None = None
    scope: Scope
    project: str | None = None
    session: str | None = None
    group: str
    about_user: bool = False
    importance: int = 3
    priority: int = 0
    pin: Pin | None = None
    epistemic: Epistemic = "observed"
    quality: int = 100
    state: State = "active"
    archived_at: datetime | None = None
    archive_reason: ArchiveReason | None = None
    hidden: bool = False
    origin: Origin
    # Which of scope, pin and priority were set on purpose, and by whom. Rules leave those alone.
    deliberate: dict[str, str] = field(default_factory=dict)
    # Ids of the messages, episodes or memories that it was made from.
    sources: list[str] = field(default_factory=list)
    superseded_by: str | None = None
    at: datetime
    created_at: datetime
    updated_at: datetime
    used_at: datetime
    # Recalls since `window_start`.
    recalls: int = 0
    window_start: datetime | None = None
    # Whether a person said it, or confirmed it by promoting, restating or editing it.
    confirmed: bool = False
    # These two are computed for each reply, never stored.
    system_tags: list[str] = field(default_factory=list)
    heat: float = 1.0


class WriteMemory(Change, frozen=True):
    """A field that is left out takes its default, or keeps its value in the memory that is overwritten."""

    text: Text
    title: Title | None = None
    tags: Tags | None = None
    cues: Cues | None = None
    kind: Kind | None = None
    level: Level | None = None
    bucket: Name | None = None
    key: Name | None = None
    scope: Scope | None = None
    group: Name | None = None
    about_user: bool | None = None
    importance: Importance | None = None
    priority: Priority | None = None
    pin: PinChoice | None = None
    epistemic: Epistemic | None = None
    hidden: bool | None = None
    replaces: Id | None = None
    at: Time | None = None
    files: Files | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("text", self.text)
        check_time("at", self.at)


class Similar(Result, frozen=True, kw_only=True):
    id: str
    text: str
    score: float


class Written(Result, frozen=True, kw_only=True):
    id: str
    action: Literal["created", "updated", "merged"]
    kind: Kind
    scope: Scope
    pin: Pin | None = None
    hidden: bool = False
    # The memory that this one superseded.
    replaced: str | None = None
    # Whether a secret was masked in it.
    masked: bool = False


class WriteResult(Written, frozen=True, kw_only=True):
    similar: list[Similar] = field(default_factory=list)
    # False if it belongs in the prompt but its budget has no room for it.
    fits: bool = True


class WriteMany(Change, frozen=True):
    memories: Annotated[Sequence[WriteMemory], Meta(max_length=MAX_BATCH)]


class WriteManyResult(Result, frozen=True, kw_only=True):
    results: list[Written]


class GetMemory(Params, frozen=True):
    id: Id


class GetHistory(Params, frozen=True):
    """Of one memory, or of whatever was said on a subject."""

    id: Id | None = None
    subject: Text | None = None
    # With `id`: also the chain that it is in, as its own project sees that.
    with_chain: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("subject", self.subject)
        if (self.id is None) == (self.subject is None):
            raise invalid("id", "or else `subject` is required, and not both")


class ChangeMemory(Change, frozen=True):
    id: Id


class RestoreMemory(ChangeMemory, frozen=True):
    # Unstated: as it was when it was archived or deleted.
    version: Counter | None = None


class MemoryEdits(Change, frozen=True, kw_only=True):
    """Fields that are left out stay as they are. `null` clears `key`, `bucket` or `pin`."""

    text: Text | UnsetType = UNSET
    title: Title | UnsetType = UNSET
    tags: Tags | UnsetType = UNSET
    add_tags: Tags | UnsetType = UNSET
    remove_tags: Tags | UnsetType = UNSET
    cues: Cues | UnsetType = UNSET
    files: Files | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET
    level: Level | UnsetType = UNSET
    bucket: Name | UnsetType | None = UNSET
    key: Name | UnsetType | None = UNSET
    scope: Scope | UnsetType = UNSET
    # Where it moves to. Either implies its scope.
    to_project: Directory | None = None
    to_session: SessionId | None = None
    group: Name | UnsetType = UNSET
    about_user: bool | UnsetType = UNSET
    importance: Importance | UnsetType = UNSET
    priority: Priority | UnsetType = UNSET
    pin: PinChoice | UnsetType | None = UNSET
    epistemic: Epistemic | UnsetType = UNSET
    hidden: bool | UnsetType = UNSET
    # Refused unless a person asks.
    confirmed: bool | UnsetType = UNSET
    at: Time | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("text", self.text)
        check_time("at", None if self.at is UNSET else self.at)
        if self.to_session and self.scope not in (UNSET, "session"):
            raise invalid("to_session", 'goes only with the scope "session"')
        if self.to_project and self.scope == "global":
            raise invalid("to_project", 'does not go with the scope "global"')


class UpdateMemory(MemoryEdits, frozen=True):
    id: Id
    if_version: Counter | None = None


class UpdateMany(MemoryEdits, frozen=True):
    ids: Annotated[Sequence[Id], Meta(min_length=1, max_length=MAX_BATCH)]


class Memories(Result, frozen=True, kw_only=True):
    memories: list[Memory]


class Render(Params, frozen=True):
    text: Text


class Rendered(Result, frozen=True, kw_only=True):
    # Safe to put in a page: it runs nothing and loads nothing.
    html: str


class Revision(Result, frozen=True, kw_only=True):
    """One change to a memory. `before` is absent for its creation, and `after` for its deletion."""

    action: str
    at: datetime
    origin: Origin
    run: str | None = None
    before: Memory | None
    after: Memory | None


class Stage(Result, frozen=True, kw_only=True):
    """A statement, for as long as it held. Each wording of a memory is one."""

    id: str
    sort: StageSort
    text: str
    by: str
    held_from: datetime
    held_until: datetime | None = None
    # How: "edited", "superseded", "promoted" or a verdict's ground; and the reason, if one was given.
    ended: str | None = None
    reason: str | None = None


class History(Result, frozen=True, kw_only=True):
    revisions: list[Revision]
    # Of a subject, the best match first. In each, a stage is followed by what replaced it.
    chains: list[list[Stage]] = field(default_factory=list)
