from datetime import datetime

import pytest

from memoryd.rules.models.peak_hours import window_at
from memoryd_protocol.settings import PeakSettings

MONDAY, FRIDAY, SATURDAY, SUNDAY = "2026-03-02", "2026-03-06", "2026-03-07", "2026-03-08"


@pytest.mark.parametrize(
    ("day", "time", "settings", "held"),
    [
        (MONDAY, "08:44", {}, False),
        (MONDAY, "08:45", {}, True),
        (MONDAY, "11:59", {}, True),
        (MONDAY, "12:00", {}, False),
        (MONDAY, "17:59", {}, True),
        (MONDAY, "08:59", {"lead_minutes": 0}, False),
        (MONDAY, "10:00", {"enabled": False}, False),
        (MONDAY, "10:00", {"timezone": "UTC"}, False),
        (SATURDAY, "10:00", {}, False),
        (SATURDAY, "10:00", {"weekdays_only": False}, True),
        (SATURDAY, "01:00", {"windows": ("22:00-02:00",)}, True),
        (MONDAY, "01:00", {"windows": ("22:00-02:00",)}, False),
        (SUNDAY, "23:50", {"windows": ("00:00-24:00",)}, True),
        (FRIDAY, "23:50", {"windows": ("00:00-01:00",)}, False),
        (MONDAY, "08:59", {"windows": ("09:00-09:00",)}, False),
    ],
)
def test_windows(day, time, settings, held):
    now = datetime.fromisoformat(f"{day}T{time}+08:00")
    assert (window_at(now, PeakSettings(**settings)) is not None) == held
