"""Drafts: dated quotations from conversations. They count at once, and promoting one makes it a memory."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import field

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
    Time,
    check_not_blank,
    check_time,
)
from memoryd_protocol.errors import invalid
from memoryd_protocol.events import Role
from memoryd_protocol.memories import Cues, Epistemic, Files, Importance, Kind, PinChoice, Scope, Title

# `awaiting` is a lesson draft that a model has yet to judge.
DraftState = Literal["pending", "awaiting", "promoted", "discarded", "expired"]


class Draft(Result, frozen=True, kw_only=True):
    id: str
    text: str
    # Its sort. "remember", "rule" and "for_now" are told to every conversation; "lesson" follows a corrected memory;
    # "review" is a merge or correction that waits for a person.
    signal: str
    state: DraftState
    at: datetime
    # None if it is about global memories.
    project: str | None = None
    # Of a quote from a conversation.
    role: Role | None = None
    session: str | None = None
    turn: int | None = None
    # The memory that it became.
    memory: str | None = None
    # The memories that a lesson or a review is about. The first is the one that stays.
    about: list[str] = field(default_factory=list)
    # In how many conversations it was said, or how many corrections a lesson stands for.
    count: int = 1
    reason: str | None = None
    files: list[str] = field(default_factory=list)
    branch: str | None = None
    # It is told in every project that is not isolated.
    about_user: bool = False
    # In a listing: the draft or memory that has outdated it.
    outdated_by: str | None = None
    # In a listing of an earlier time: when it stopped holding, if it has.
    held_until: datetime | None = None


class ListDrafts(Params, frozen=True):
    state: DraftState = "pending"
    # Unstated: those of the caller's project. A caller with no `cwd` or `session` is in a project of its own.
    scope: Literal["project", "all"] = "project"
    limit: Limit = 50
    offset: Counter = 0
    # Those that held then, whatever has become of them.
    as_of: Time | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_time("as_of", self.as_of)
        if self.as_of and self.state != "pending":
            raise invalid("as_of", 'goes only with the state "pending"')


class Drafts(Result, frozen=True, kw_only=True):
    drafts: list[Draft]
    total: int
    # Stored turns, of any project, that are still to be read for drafts.
    unread: int = 0


class PromoteDraft(Change, frozen=True):
    """Writes the draft as a memory of its own project, in the given words or else as it stands.

    A review is carried out instead, and takes only `text`.
    """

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
    files: Files | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("text", self.text)


class DiscardDraft(Change, frozen=True):
    id: Id
