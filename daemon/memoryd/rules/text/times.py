"""Times as people and harnesses state them."""

from __future__ import annotations

from datetime import UTC, date, datetime, timedelta, tzinfo


def instant(text: str, zone: tzinfo) -> datetime:
    """A time with no offset is local to `zone`; a date is its first moment."""
    stated = datetime.fromisoformat(text)
    return (stated if stated.tzinfo else stated.replace(tzinfo=zone)).astimezone(UTC)


def last_instant(text: str, zone: tzinfo) -> datetime:
    """As `instant`, but a date is its last moment."""
    try:
        day = date.fromisoformat(text)
    except ValueError:
        return instant(text, zone)
    return instant((day + timedelta(days=1)).isoformat(), zone) - timedelta(microseconds=1)


def local_date(moment: datetime, zone: tzinfo) -> str:
    return moment.astimezone(zone).date().isoformat()
