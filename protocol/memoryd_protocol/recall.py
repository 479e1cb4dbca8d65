"""Searching and listing."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, field

from memoryd_protocol.common import (
    Counter,
    Id,
    Limit,
    Name,
    Params,
    Result,
    SessionId,
    Tags,
    Time,
    check_time,
)
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import Kind, Level, Origin, Pin, Scope, State

Source = Literal["memories", "episodes", "messages"]
Reach = Literal["global", "project", "session", "all"]


class Recall(Params, frozen=True):
    """With no query, lists what passes the filters, newest first, and warms nothing."""

    query: str | None = None
    sources: Annotated[Sequence[Source], Meta(min_length=1, max_length=3)] | None = None
    limit: Limit | None = None
    offset: Counter = 0
    touch: bool = True
    # Long hits in full, and not as a snippet around the match.
    whole: bool = False
    # Long texts are cut in a listing too.
    excerpts: bool = False
    include_archived: bool = False
    include_hidden: bool = False
    # Unstated: global memories, the caller's project's and the caller's session's.
    scope: Reach | None = None
    # The memory's own scope. With `project`, "session" reaches every session of that project.
    own_scope: Scope | None = None
    pin: Pin | None = None
    # These two imply the matching `include_`.
    state: State | None = None
    hidden: bool | None = None
    confirmed: bool | None = None
    untagged: bool | None = None
    # That session's messages and the memories written in it; with `turn`, only those of that `seq`.
    from_session: SessionId | None = None
    turn: Counter | None = None
    kind: Kind | Annotated[Sequence[Kind], Meta(max_length=16)] | None = None
    level: Level | None = None
    tags: Tags | None = None
    group: Name | None = None
    id: Id | None = None
    since: Time | None = None
    # A date alone includes that day.
    until: Time | None = None
    # What held then, in the words that it had. A date alone means the end of that day.
    as_of: Time | None = None
    # With `project`: also what its sessions keep to themselves.
    every_session: bool = False
    # Also count what matches, on every page.
    tally: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_time("since", self.since)
        check_time("until", self.until)
        check_time("as_of", self.as_of)
        if self.turn is not None and self.from_session is None:
            raise invalid("from_session", "is required with `turn`")


class Hit(Result, frozen=True, kw_only=True):
    """A memory, an episode or a message. A message has a `ref` and a `name`, and no kind or group."""

    id: str
    source: Source
    text: str
    # Whether `text` is a snippet.
    cut: bool = False
    score: float = 0.0
    ref: str | int | None = None
    at: datetime
    origin: Origin
    level: Level | None = None
    bucket: str | None = None
    # How many messages, episodes or memories it was made from.
    source_count: int = 0
    title: str = ""
    name: str | None = None
    kind: Kind | None = None
    tags: list[str] = field(default_factory=list)
    system_tags: list[str] = field(default_factory=list)
    group: str | None = None
    scope: Scope = "project"
    project: str | None = None
    pin: Pin | None = None
    state: State = "active"
    hidden: bool = False
    priority: int = 0
    importance: int | None = None
    # To two decimal places.
    heat: float | None = None
    about_user: bool = False
    confirmed: bool = False
    version: int | None = None
    updated_at: datetime | None = None
    # The message or memory that has outdated it, or something that it says; and when.
    outdated_by: str | None = None
    outdated_at: datetime | None = None
    # In a recall of an earlier time. With no end, nothing is known to have replaced it.
    held_from: datetime | None = None
    held_until: datetime | None = None


class Tally(Result, frozen=True, kw_only=True):
    """Of memories and episodes."""

    total: int
    # A search is counted only so far.
    is_more: bool = False
    # The 200 commonest, with the system's.
    tags: dict[str, int]


class Hits(Result, frozen=True, kw_only=True):
    hits: list[Hit]
    # If there are few hits: how many archived memories match, counted up to 20.
    archived_matches: int = 0
    # Lower-case words and beginnings of words that matched, for highlighting.
    matched: list[str] = field(default_factory=list)
    # While the index is being rebuilt, older entries may be missing.
    partial: bool = False
    # The earlier time that was looked at, whether `as_of` or the query named it.
    as_of: datetime | None = None
    tally: Tally | None = None


class IndexStatus(Result, frozen=True, kw_only=True):
    version: str
    # Memories, episodes and messages.
    indexed: int
    waiting: int
    rebuilding: bool
