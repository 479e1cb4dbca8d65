"""Drafts: things that may be worth keeping, waiting for an agent or a person to decide."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from memoryd_protocol.common import (
    Change,
    Counter,
    Id,
    Limit,
    Name,
    Params,
    Result,
    Tags,
    Text,
    check_not_blank,
)
from memoryd_protocol.events import Role
from memoryd_protocol.memories import Cues, Epistemic, Importance, Kind, PinChoice, Scope, Title

DraftState = Literal["pending", "promoted", "discarded", "expired"]


class Draft(Result, frozen=True, kw_only=True):
    id: str
    text: str
    # Why it was captured. "remember" is the user's own instruction, which never expires.
    signal: str
    role: Role
    state: DraftState
    project: str
    session: str
    turn: int
    at: datetime
    # The memory that it became.
    memory: str | None = None


class ListDrafts(Params, frozen=True):
    state: DraftState = "pending"
    # Unstated: those of the caller's project. A caller with no `cwd` or `session` is in a project of its own.
    scope: Literal["project", "all"] = "project"
    limit: Limit = 50
    offset: Counter = 0


class Drafts(Result, frozen=True, kw_only=True):
    drafts: list[Draft]
    total: int


class PromoteDraft(Change, frozen=True):
    """Writes the draft as a memory of its own project, in the given words or else as it stands."""

    id: Id
    text: Text | None = None
    title: Title | None = None
    tags: Tags | None = None
    cues: Cues | None = None
    kind: Kind | None = None
    key: Name | None = None
    scope: Scope | None = None
    group: Name | None = None
    about_user: bool | None = None
    importance: Importance | None = None
    pin: PinChoice | None = None
    epistemic: Epistemic | None = None
    replaces: Id | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("text", self.text)


class DiscardDraft(Change, frozen=True):
    id: Id
