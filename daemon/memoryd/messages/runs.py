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


OPEN_RUN = Method("run.open", "store", OpenRun, Run)
CLOSE_RUN = Method("run.close", "store", CloseRun, Run)
# Marks those that a crash left running.
RECOVER_RUNS = Method("run.recover", "store", Recover, Done)
# When a run of this kind last finished, or else when this was first asked.
LAST_RUN = Method("run.last", "store", OfKind, Baseline)
