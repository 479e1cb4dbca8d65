"""The calendar of the pyramid. A week belongs whole to the month and year of its Monday."""

from __future__ import annotations

import calendar
import re
from collections.abc import Collection
from datetime import date, timedelta
from typing import NamedTuple

from memoryd_protocol.memories import Level

LEVELS: tuple[Level, ...] = ("day", "week", "month", "year")
_BUCKETS: dict[Level, re.Pattern[str]] = {
    "day": re.compile(r"(\d{4})-(\d\d)-(\d\d)"),
    "week": re.compile(r"(\d{4})-W(\d\d)"),
    "month": re.compile(r"(\d{4})-(\d\d)"),
    "year": re.compile(r"(\d{4})"),
}


class Period(NamedTuple):
    level: Level
    first: date

    @property
    def last(self) -> date:
        first = self.first
        if self.level == "year":
            return first.replace(month=12, day=31)
        if self.level == "month":
            return first.replace(day=calendar.monthrange(first.year, first.month)[1])
        return first + timedelta(days=6 if self.level == "week" else 0)

    @property
    def bucket(self) -> str:
        if self.level == "week":
            return "{:04}-W{:02}".format(*self.first.isocalendar())
        return self.first.isoformat()[: {"year": 4, "month": 7}.get(self.level, 10)]


def holding(level: Level, day: date) -> Period:
    if level == "week":
        return Period(level, day - timedelta(days=day.weekday()))
    if level in ("month", "year"):
        return Period(level, day.replace(month=1 if level == "year" else day.month, day=1))
    return Period(level, day)


def parse(bucket: str) -> Period | None:
    for level, pattern in _BUCKETS.items():
        if (match := pattern.fullmatch(bucket)) and 1000 <= int(match[1]) < 9000:
            year, middle, day = (*map(int, match.groups()), 1, 1)[:3]
            try:
                return Period(
                    level,
                    date.fromisocalendar(year, middle, 1) if level == "week" else date(year, middle, day),
                )
            except ValueError:
                return None
    return None


def of_episode(level: Level, bucket: str | None, day: date) -> Period:
    """An event or a session takes up its `day`, as does a roll-up with no valid bucket."""
    stated = parse(bucket or "")
    return stated if stated and stated.level == level else holding(level, day)


def parent(period: Period, levels: Collection[Level]) -> Period | None:
    """At the next level that is switched on."""
    above = LEVELS[LEVELS.index(period.level) + 1 :] if period.level in LEVELS else LEVELS
    return next((holding(level, period.first) for level in above if level in levels), None)


def buckets_over(day: date, *, by_weeks: bool) -> dict[Level, str]:
    """At each level, the roll-up that the day goes into."""
    start = holding("week", day).first if by_weeks else day
    return {level: holding(level, day if level == "day" else start).bucket for level in LEVELS}


def last_day(period: Period, levels: Collection[Level]) -> date:
    """A month is not over until its last week is."""
    return holding("week", period.last).last if "week" in levels and period.level != "day" else period.last
