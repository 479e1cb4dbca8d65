"""The daemon's report on itself."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import field

from memoryd_protocol.common import Result


class ActorStatus(Result, frozen=True, kw_only=True):
    state: Literal["starting", "running", "restarting", "stopped"]
    restarts: int


class Counts(Result, frozen=True, kw_only=True):
    """Of the whole store: active memories and episodes that are not hidden, messages and pending drafts."""

    memories: int
    episodes: int
    messages: int
    drafts: int


class Status(Result, frozen=True, kw_only=True):
    version: str
    pid: int
    home: str
    started_at: datetime
    enabled: bool
    actors: dict[str, ActorStatus]
    counts: Counts
    # Events that wait in the spool.
    spooled: int
    # What needs a person's attention, each with its remedy.
    problems: list[str]
    # What is off or waiting, though nothing is wrong.
    notes: list[str] = field(default_factory=list)
