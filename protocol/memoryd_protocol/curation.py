"""Curation: a model sorts memories into reusable and one-off, and someone applies what it said."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from memoryd_protocol.common import Change, Id, Name, Result
from memoryd_protocol.runs import Run, StartRun

MAX_REVIEWED = 50
Worth = Literal["reusable", "one_off"]
ReviewedIds = Annotated[Sequence[Id], Meta(min_length=1, max_length=MAX_REVIEWED)]


class ReviewMemories(StartRun, frozen=True):
    """Of the memories that the caller sees, those not curated yet come first, and then the newest."""

    group: Name | None = None
    ids: ReviewedIds | None = None
    scope: Literal["all"] | None = None
    # Unstated: 20, or all of `ids`.
    limit: Annotated[int, Meta(ge=1, le=MAX_REVIEWED)] | None = None
    # An earlier review to wait for and return, in place of a new one.
    run: Id | None = None


class Verdict(Result, frozen=True, kw_only=True):
    id: str
    verdict: Worth
    reason: str = ""
    # Where a reusable one would go.
    group: str | None = None
    excerpt: str = ""


class Review(Run, frozen=True, kw_only=True):
    verdicts: list[Verdict]


class ApplyReview(Change, frozen=True):
    run: Id
    # Unstated: every verdict of the review.
    ids: ReviewedIds | None = None
    # To at least 60, for the reusable ones.
    raise_priority: bool = False
