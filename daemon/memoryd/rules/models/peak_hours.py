"""The hours in which a provider charges more."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from memoryd_protocol.events import Route
from memoryd_protocol.models import ENDPOINT
from memoryd_protocol.settings import PeakSettings

_DAY_MINUTES = 24 * 60
_SATURDAY = 5
# dsh's names for DeepSeek's API. DeepSeek's models at other providers have other prices.
_LENT_BY_DEEPSEEK = ("deepseek", "deepseek-official", "deepseek-account")
_DEEPSEEK_URL = re.compile(r"https?://api\.deepseek\.com(:\d+)?(/|$)", re.IGNORECASE)


def is_deepseek(route: Route, base_url: str) -> bool:
    """The default hours are about its prices alone."""
    if route.provider == ENDPOINT:
        return _DEEPSEEK_URL.match(base_url) is not None
    return route.provider in _LENT_BY_DEEPSEEK


def window_at(now: datetime, peak: PeakSettings) -> str | None:
    """The window that holds work back now. One that runs past midnight belongs to the day it starts on."""
    if not peak.enabled:
        return None
    local = now.astimezone(ZoneInfo(peak.timezone))
    for days in (-1, 0, 1):
        if peak.weekdays_only and (local + timedelta(days=days)).weekday() >= _SATURDAY:
            continue
        minute = local.hour * 60 + local.minute - days * _DAY_MINUTES
        for window in peak.windows:
            start, end = map(_minutes, window.split("-"))
            if end < start:
                end += _DAY_MINUTES
            if start != end and start - peak.lead_minutes <= minute < end:
                return window
    return None


def _minutes(time: str) -> int:
    return int(time[:2]) * 60 + int(time[3:])
