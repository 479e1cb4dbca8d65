"""Between the actors that make runs and the store."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct, field

from memoryd_protocol.common import Change, Done
from memoryd_protocol.methods import Method
from memoryd_protocol.runs import Run, RunState


class OpenRun(Change, frozen=True, kw_only=True):
    kind: str
    scheduled: bool = False


class Opening(Struct, frozen=True):
    """The circumstances are kept apart from the change, since a retry of it meets others."""

    change: OpenRun
    # A run that has not begun, and would do the same work.
    joins: str | None = None
    # No new run may be opened.
    full: bool = False


class Opened(Struct, frozen=True):
    # None if there was no room.
    run: Run | None


class CloseRun(Struct, frozen=True, kw_only=True):
    run: str
    state: RunState
    reason: str | None = None
    counts: dict[str, int] = field(default_factory=dict)


class OfKind(Struct, frozen=True):
    kind: str


class Recover(OfKind, frozen=True):
    # These are under way.
    live: list[str] = field(default_factory=list)


class Baseline(Struct, frozen=True):
    at: datetime


OPEN_RUN = Method("run.open", "store", Opening, Opened)
CLOSE_RUN = Method("run.close", "store", CloseRun, Run)
# Marks those that a crash left running.
RECOVER_RUNS = Method("run.recover", "store", Recover, Done)
# When a run of this kind last finished, or else when this was first asked.
LAST_RUN = Method("run.last", "store", OfKind, Baseline)
