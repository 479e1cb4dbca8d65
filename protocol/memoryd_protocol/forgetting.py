"""Forgetting, deleting and erasing."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, field

from memoryd_protocol.common import Change, Counter, Id, Limit, Params, Result, SessionId
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import Memory

Action = Literal["unpin", "archive", "delete"]


class GetForecast(Params, frozen=True):
    """Over the whole store, assuming that nothing is used meanwhile. With 0 days: what a pass would do now."""

    days: Annotated[float, Meta(ge=0, le=36_500)] = 30
    id: Id | None = None
    limit: Limit = 200


class Step(Result, frozen=True, kw_only=True):
    id: str
    action: Action
    at: datetime
    why: str
    excerpt: str
    # A message is deleted for good, with no snapshot.
    is_message: bool = False


class Forecast(Result, frozen=True, kw_only=True):
    # The soonest `limit`; `counts` is of all, by action.
    steps: list[Step]
    counts: dict[str, int]


class GetHeat(Params, frozen=True):
    id: Id
    days: Annotated[float, Meta(ge=0, le=36_500)] = 30


class HeatPoint(Result, frozen=True, kw_only=True):
    at: datetime
    heat: float


class HeatCurve(Result, frozen=True, kw_only=True):
    """From the last use until `days` from now, assuming that it is not used meanwhile."""

    points: list[HeatPoint]
    # None where heat does not lead to that step.
    unpin_below: float | None
    archive_below: float | None


class Deletion(Result, frozen=True, kw_only=True):
    id: str
    # A memory about the user is only archived.
    action: Literal["deleted", "archived"]
    restorable_until: datetime | None = None


class ListDeleted(Params, frozen=True):
    scope: Literal["all"] | None = None
    limit: Limit = 50
    offset: Counter = 0
    every_session: bool = False


class Snapshot(Result, frozen=True, kw_only=True):
    memory: Memory
    deleted_at: datetime


class Snapshots(Result, frozen=True, kw_only=True):
    snapshots: list[Snapshot]
    total: int = 0


class EraseSession(Change, frozen=True):
    id: SessionId


class EraseProject(Change, frozen=True):
    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.project:
            raise invalid("project", "is required")


class Trace(Result, frozen=True, kw_only=True):
    """Something else that may still hold what was erased."""

    kind: Literal["backup", "message", "draft", "summary", "memory"]
    # A backup's is its file name; that of a database that was set aside, its path within the home.
    id: str
    excerpt: str = ""


class Erased(Result, frozen=True, kw_only=True):
    # How many memories, messages, drafts, spool files and backups were destroyed.
    counts: dict[str, int]
    traces: list[Trace] = field(default_factory=list)


class Secret(Result, frozen=True, kw_only=True):
    """Something that holds a secret which today's rules would have masked."""

    # memory, history, deleted, message, draft, removed, group, run or decision.
    kind: str
    id: str
    # Each secret, unmasked, with the words before it.
    excerpts: list[str]


class Secrets(Result, frozen=True, kw_only=True):
    secrets: list[Secret]
    # The paths of the copies, which masking leaves as they are.
    backups: list[str]


class MaskSecrets(Change, frozen=True):
    # What to leave as it is, each as `kind:id`.
    spare: Annotated[Sequence[Id], Meta(max_length=100_000)] = ()


class EraseTraces(Change, frozen=True):
    """Traces as an erase returned them."""

    traces: Annotated[Sequence[Trace], Meta(max_length=100_000)]
