"""Applied knowledge: the groups and single memories that a session's prompt quotes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, field

from memoryd_protocol.common import Change, Id, Name, Result


class Applied(Result, frozen=True, kw_only=True):
    state: Literal["default", "chosen", "none"] = "default"
    groups: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    # What this session is not told, whatever it applies.
    left_out: list[str] = field(default_factory=list)


class LeaveOut(Change, frozen=True):
    # Of a memory, a draft or a message.
    id: Id
    # False lets it in again.
    out: bool = True


class ApplyKnowledge(Change, frozen=True):
    """Replaces the session's choice. With no groups and no ids, nothing is applied."""

    groups: Annotated[Sequence[Name], Meta(max_length=100)] = ()
    ids: Annotated[Sequence[Id], Meta(max_length=100)] = ()
