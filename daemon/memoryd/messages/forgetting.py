"""Between heat-forget and the store. The work comes in pages, so that requests are served in between."""

from __future__ import annotations

from datetime import datetime

from msgspec import Struct

from memoryd_protocol.common import Params
from memoryd_protocol.forgetting import Forecast, GetForecast
from memoryd_protocol.methods import Method


class Survey(Struct, frozen=True, kw_only=True):
    forecast: GetForecast
    after: int = 0
    # Steps from then on are only counted, since earlier pages have filled the list.
    listed_until: datetime | None = None


class Surveyed(Struct, frozen=True, kw_only=True):
    forecast: Forecast
    # Where the next page starts; None after the last.
    after: int | None


class Descend(Struct, frozen=True, kw_only=True):
    run: str
    after: int = 0


class Descended(Struct, frozen=True, kw_only=True):
    after: int | None


SURVEY = Method("forget.survey", "store", Survey, Surveyed, needs_heat=True)
# Takes the step that is due for each memory of a page.
DESCEND = Method("forget.descend", "store", Descend, Descended, needs_heat=True)
# Removes some of what has outlived its retention, and counts it. Empty when nothing is left.
RETIRE = Method("forget.retire", "store", Params, dict[str, int])
# Gives some free space back to the disk. False when none is left.
SHRINK = Method("forget.shrink", "store", Params, bool)
