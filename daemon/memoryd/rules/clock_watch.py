"""Whether the wall clock can be trusted.

A clock is described by its offset: its time less the uptime. Running and sleeping leave that unchanged.
"""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from memoryd_protocol.clock import Clock

# Above an ordinary NTP correction, and far below anything that changes the age of a memory.
TOLERANCE_SECONDS = 300.0
DAY_SECONDS = 86_400.0
_PLAUSIBLE_YEARS = range(2000, 3000)


class Watch(NamedTuple):
    # The last reading.
    wall: datetime
    uptime: float
    # The offset that the wall clock should have.
    expected: float
    # The uptime of the last jump or answer from the network.
    quiet_since: float
    # Whether `expected` is the network's word, and the uptime when it was given.
    heard_at: float | None = None

    @property
    def error(self) -> float:
        """Seconds by which the wall clock is ahead."""
        return _offset(self.wall, self.uptime) - self.expected

    @property
    def trusted(self) -> bool:
        return abs(self.error) <= TOLERANCE_SECONDS


def begin(wall: datetime, uptime: float) -> Watch:
    return Watch(wall, uptime, expected=_offset(wall, uptime), quiet_since=uptime)


def jumped(watch: Watch, wall: datetime, uptime: float) -> bool:
    return abs(_offset(wall, uptime) - _offset(watch.wall, watch.uptime)) > TOLERANCE_SECONDS


def observe(watch: Watch, wall: datetime, uptime: float, *, asking: bool = False) -> Watch:
    """`asking`: the network is about to settle it, so a day of steady running does not."""
    quiet_since = uptime if jumped(watch, wall, uptime) else watch.quiet_since
    watch = watch._replace(wall=wall, uptime=uptime, quiet_since=quiet_since)
    settled = not asking and uptime - quiet_since >= DAY_SECONDS
    if watch.heard_at is None and (watch.trusted or settled):
        # Following the clock keeps small corrections from adding up to a jump.
        return watch._replace(expected=_offset(wall, uptime))
    return watch


def is_plausible(network: datetime) -> bool:
    return network.year in _PLAUSIBLE_YEARS


def heard(watch: Watch, network: datetime, uptime: float) -> Watch:
    return watch._replace(expected=_offset(network, uptime), quiet_since=uptime, heard_at=uptime)


def unanswered(watch: Watch, uptime: float) -> Watch:
    """The network's last answer bridges an outage of up to a day."""
    stale = watch.heard_at is not None and uptime - watch.heard_at >= DAY_SECONDS
    return without_network(watch) if stale else watch


def without_network(watch: Watch) -> Watch:
    """Any doubt stays: switching the network off does not mend the clock."""
    return watch._replace(heard_at=None)


def verdict(watch: Watch) -> Clock:
    doubt = None if watch.trusted else _doubt(watch)
    if watch.heard_at is None:
        return Clock(now=watch.wall, source="local", trusted=watch.trusted, doubt=doubt)
    now = datetime.fromtimestamp(0, UTC) + timedelta(seconds=watch.expected + watch.uptime)
    return Clock(now=now, source="network", trusted=watch.trusted, doubt=doubt)


def _offset(time: datetime, uptime: float) -> float:
    return time.timestamp() - uptime


def _doubt(watch: Watch) -> str:
    direction = "ahead of" if watch.error > 0 else "behind"
    reference = "where it should be" if watch.heard_at is None else "the network's time"
    return f"the machine's clock is {_span(abs(watch.error))} {direction} {reference}"


def _span(seconds: float) -> str:
    for unit, length in (("days", DAY_SECONDS), ("hours", 3_600)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds / 60:.0f} minutes"
