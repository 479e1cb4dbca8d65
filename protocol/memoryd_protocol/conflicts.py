"""Possible conflicts: memories that are alike but not equal, for a person or an agent to judge."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, field

from memoryd_protocol.common import Change, Id, Limit, Params, Result
from memoryd_protocol.memories import Memory

# Why a statement no longer holds. `replaced`: a model read it so. `chosen`: a person said so.
Ground = Literal["left_behind", "new_value", "rival", "lifted", "retracted", "replaced", "chosen"]


class ListConflicts(Params, frozen=True):
    scope: Literal["all"] | None = None
    limit: Limit = 20


class Conflict(Result, frozen=True, kw_only=True):
    # The newer, then the older.
    memories: list[Memory]
    # From 0 to 1: the share of their words that they have in common.
    score: float


class Statement(Result, frozen=True, kw_only=True):
    """A memory or a draft."""

    id: str
    text: str
    at: datetime


class Outdated(Result, frozen=True, kw_only=True):
    older: Statement
    newer: Statement
    ground: Ground


class Conflicts(Result, frozen=True, kw_only=True):
    conflicts: list[Conflict]
    # What is withheld from prompts since something later replaced it, the latest first.
    outdated: list[Outdated] = field(default_factory=list)
    # Memories that were reworded on two machines at once: each as it is, and then the version that lost.
    edited_twice: list[tuple[Memory, Memory]] = field(default_factory=list)


class DismissConflict(Change, frozen=True):
    ids: Annotated[Sequence[Id], Meta(min_length=2, max_length=2)]


class SettleConflict(Change, frozen=True):
    keep: Id
    drop: Id
