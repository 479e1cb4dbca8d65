"""Field types and base classes that many messages share."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from memoryd_protocol.errors import invalid

MAX_TEXT_CHARS = 20_000
MAX_BATCH = 1_000

Text = Annotated[str, Meta(max_length=MAX_TEXT_CHARS)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
SessionId = Annotated[str, Meta(min_length=1, max_length=500)]
Directory = Annotated[str, Meta(max_length=4_096)]
Reason = Annotated[str, Meta(max_length=2_000)]
# An id, or a prefix of at least four characters that only one id has.
Id = Annotated[str, Meta(min_length=4, max_length=200)]
Tag = Annotated[str, Meta(max_length=64)]
Tags = Annotated[Sequence[Tag], Meta(max_length=32)]
# JSON has no exact integers beyond 2^53 in JavaScript.
Counter = Annotated[int, Meta(ge=0, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=1_000)]
# ISO 8601: a date, or a date and time. With no offset it is read in the `timezone` setting.
Time = Annotated[str, Meta(max_length=64)]
Language = Literal["en", "zh"]


class Result(Struct, frozen=True, kw_only=True):
    """A reply. Fields that a later daemon adds are ignored."""


class Params(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Who is asking, and from where. Any method takes these."""

    session: SessionId | None = None
    cwd: Directory | None = None
    # In place of `cwd`: a known project's id, name or directory.
    project: Directory | None = None
    agent: Name | None = None

    def __post_init__(self) -> None:
        check_directory(self.cwd)

    @property
    def writer(self) -> str:
        return "agent" if self.agent else "person"


class Change(Params, frozen=True, kw_only=True):
    """A request that changes something. A repeat of `request_id` within a day gets the first result."""

    reason: Reason | None = None
    request_id: Name | None = None
    # Unstated: "agent" if `agent` is given, else "person".
    by: Literal["person", "agent"] | None = None

    @property
    def writer(self) -> str:
        return self.by or super().writer


class Done(Result, frozen=True, kw_only=True):
    pass


def check_directory(cwd: str | None, field: str = "cwd") -> None:
    if cwd and (not os.path.isabs(cwd) or "\0" in os.fspath(cwd)):
        raise invalid(field, "must be an absolute path")


def check_time(field: str, text: str | None) -> None:
    if text is None:
        return
    try:
        year = datetime.fromisoformat(text).year
    except ValueError:
        raise invalid(
            field, "must be an ISO 8601 date or time, such as 2026-03-14 or 2026-03-14T09:30Z"
        ) from None
    if not 1000 <= year < 9000:
        raise invalid(field, "the year must be from 1000 to 8999")


def check_not_blank(field: str, text: object) -> None:
    if isinstance(text, str) and not text.replace("\ufeff", "").strip():
        raise invalid(field, "must not be empty")
