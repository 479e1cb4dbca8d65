"""What harnesses publish. Topic, session and seq identify an event."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from memoryd_protocol.codec import convert
from memoryd_protocol.common import (
    MAX_BATCH,
    Change,
    Directory,
    Name,
    Result,
    SessionId,
    Time,
    check_directory,
    check_time,
)
from memoryd_protocol.errors import invalid

Role = Literal["user", "assistant"]
Topic = Literal["turn.end", "compaction.end", "session.end"]
# What SQLite can hold; a time in nanoseconds fits.
Int64 = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]


class _Lenient(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Unknown fields are ignored: a publisher gets no reply, and a newer client's turn must not be lost."""


class Message(_Lenient, frozen=True):
    role: Role
    text: str
    name: Name | None = None
    ref: Annotated[str, Meta(max_length=500)] | Int64 | None = None


class Step(_Lenient, frozen=True):
    """One call of a tool. Never a file's contents or a command's whole output."""

    tool: Name
    # What the agent said just before it.
    said: str = ""
    command: str = ""
    file: str = ""
    failed: bool = False
    # The telling lines of its error.
    error: str = ""


class Route(_Lenient, frozen=True):
    provider: Name
    model: Name


class Event(_Lenient, frozen=True, kw_only=True):
    session: SessionId
    seq: Int64
    agent: Name | None = None
    cwd: Directory | None = None
    at: Time | None = None

    def __post_init__(self) -> None:
        check_directory(self.cwd)
        check_time("at", self.at)


class Turn(Event, frozen=True, kw_only=True):
    messages: Sequence[Message]
    # The names of the tools that ran without an error.
    tools: Sequence[Name] = ()
    route: Route | None = None
    steps: Sequence[Step] = ()
    # Of git.
    branch: Annotated[str, Meta(max_length=500)] | None = None
    # The `seq` of a turn that was published as ended, and then went on.
    continues: Int64 | None = None


class Compaction(Event, frozen=True, kw_only=True):
    text: str


EVENT_TYPES: dict[Topic, type[Event]] = {"turn.end": Turn, "compaction.end": Compaction, "session.end": Event}


def parse_event(topic: str, body: object) -> Event:
    for known, event_type in EVENT_TYPES.items():
        if topic == known:
            return convert(body, event_type)
    raise invalid("topic", f"must be one of {', '.join(EVENT_TYPES)}")


class RecordTurns(Change, frozen=True):
    """All or nothing: a turn that repeats a stored one with other content fails the call with `conflict`."""

    turns: Annotated[Sequence[Turn], Meta(max_length=MAX_BATCH)]


class RecordEvent(Change, frozen=True):
    topic: Topic
    event: dict[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_event(self.topic, self.event)


class Recorded(Result, frozen=True, kw_only=True):
    stored: int = 0
    duplicates: int = 0
    # Dropped because memory is disabled, or switched off in their project.
    ignored: int = 0
