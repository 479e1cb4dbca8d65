"""The real actors in the test's own process, for a test that must move the clock or plant a bug."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import trio

from memoryd.bus.actor import Surroundings
from memoryd.bus.supervisor import supervise
from memoryd.main import ACTORS
from memoryd_client import AsyncClient
from memoryd_protocol.local.home import Home


class Clock:
    def __init__(self, now=datetime(2026, 3, 2, 12, tzinfo=UTC)):
        self.now = now
        self._uptime = 0.0

    def __call__(self):
        return self.now

    def uptime(self):
        return self._uptime

    def advance(self, **span):
        """Time passes, awake or asleep."""
        self.now += timedelta(**span)
        self._uptime += timedelta(**span).total_seconds()

    def jump(self, **span):
        """Someone sets the wall clock."""
        self.now += timedelta(**span)


@asynccontextmanager
async def running_daemon(clock=None):
    clock = clock or Clock()
    home = Home()
    home.create()
    stop, surroundings = (
        trio.Event(),
        Surroundings(home, clock, clock.uptime, began=(clock(), clock.uptime())),
    )
    async with trio.open_nursery() as nursery, AsyncClient(timeout=60) as client:
        await nursery.start(supervise, ACTORS, surroundings, stop)
        yield client
        stop.set()


async def until(check):
    with trio.fail_after(30):
        while not (value := await check()):  # noqa: ASYNC110
            await trio.sleep(0.02)
    return value
