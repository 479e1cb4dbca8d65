"""Heat says whether a memory is still in use. Whether we can afford to lose it is importance."""

from __future__ import annotations

import math
from datetime import datetime, timedelta
from typing import Protocol

from memoryd_protocol.memories import Kind, Pin
from memoryd_protocol.settings import ForgetSettings

# The heat of an unused memory after its kind's `forget.days`.
COLD = 0.05
DAY = timedelta(days=1)
_CURVE_STEPS = 64
_COOLS_LIKE = {"preference": "env", "knowledge": "lesson", "task": "note"}


class Used(Protocol):
    @property
    def kind(self) -> Kind: ...
    @property
    def about_user(self) -> bool: ...
    @property
    def confirmed(self) -> bool: ...
    @property
    def deliberate(self) -> dict[str, str]: ...
    @property
    def pin(self) -> Pin | None: ...
    @property
    def used_at(self) -> datetime: ...
    @property
    def recalls(self) -> int: ...
    @property
    def window_start(self) -> datetime | None: ...


def forget_days(memory: Used, settings: ForgetSettings) -> float:
    # What a person writes, promotes or asks to have remembered is confirmed.
    if memory.about_user or memory.confirmed or (memory.pin and memory.deliberate.get("pin") == "person"):
        return math.inf
    return days_of_kind(memory.kind, settings)


def days_of_kind(kind: Kind, settings: ForgetSettings) -> float:
    return math.inf if kind == "fact" else float(getattr(settings.days, _COOLS_LIKE.get(kind, kind)))


def recent_recalls(memory: Used, now: datetime, settings: ForgetSettings) -> int:
    """A window that has lapsed counts as no recalls."""
    if memory.window_start is None or now - memory.window_start > settings.window_days * DAY:
        return 0
    return memory.recalls


def heat(memory: Used, now: datetime, settings: ForgetSettings) -> float:
    idle_days = max(0.0, (now - memory.used_at) / DAY)
    recency = math.exp(math.log(COLD) * idle_days / forget_days(memory, settings))
    return recency * (1 + math.log1p(recent_recalls(memory, now, settings)))


def curve(
    memory: Used, now: datetime, end: datetime, settings: ForgetSettings
) -> list[tuple[datetime, float]]:
    """Evenly from the last use to `end`, with a point for `now` too."""
    start = min(memory.used_at, now)
    moments = {start + (end - start) * (step / _CURVE_STEPS) for step in range(_CURVE_STEPS)}
    return [(at, heat(memory, at, settings)) for at in sorted(moments | {now, end})]
