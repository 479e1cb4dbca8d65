"""Summaries, and the day-week-month-year pyramid that episodes roll up into."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta

from memoryd_protocol.common import (
    Counter,
    Id,
    Limit,
    Name,
    Params,
    Reason,
    Result,
    Tags,
    Text,
    Time,
    check_not_blank,
    check_time,
)
from memoryd_protocol.memories import Kind, Level, Title
from memoryd_protocol.recall import Hit
from memoryd_protocol.runs import Run, StartRun


class SummariseSession(StartRun, frozen=True, kw_only=True):
    """With `text`, that is stored and the watermark stays. Otherwise what is new is summarised, or with `full` all."""

    text: Text | None = None
    title: Title | None = None
    instructions: Reason | None = None
    full: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("text", self.text)


class Summarised(Result, frozen=True, kw_only=True):
    # The episodes that were written, and the run unless `text` was given.
    episodes: list[Hit]
    run: Run | None = None


class Browse(Params, frozen=True, kw_only=True):
    """Newest first, warming nothing. With no filter, the top of the pyramid: what has not been rolled up."""

    # Lists what this episode was made from, oldest first.
    id: Id | None = None
    # With either of these, what was rolled up is listed too.
    level: Level | None = None
    # 2026, 2026-03, 2026-W10 or 2026-03-02.
    period: Name | None = None
    # Unstated: episodes.
    kind: Kind | Annotated[Sequence[Kind], Meta(max_length=16)] | None = None
    tags: Tags | None = None
    # A roll-up is within them if any of its days is.
    since: Time | None = None
    until: Time | None = None
    include_archived: bool = False
    scope: Literal["all"] | None = None
    limit: Limit = 20
    offset: Counter = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_time("since", self.since)
        check_time("until", self.until)


class Page(Result, frozen=True, kw_only=True):
    entries: list[Hit]
    total: int


class GetStats(Params, frozen=True):
    scope: Literal["all"] | None = None


class Stats(Result, frozen=True, kw_only=True):
    """Memories and episodes, archived ones included. Hidden ones count only under `state`."""

    kind: dict[str, int]
    level: dict[str, int]
    # By month, in the `timezone` setting.
    period: dict[str, int]
    # active, archived and hidden.
    state: dict[str, int]
