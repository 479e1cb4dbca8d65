"""The real actors in the test's own process, for a test that must move the clock or plant a bug."""

from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import trio

from memoryd.bus.actor import Surroundings, Wakeup
from memoryd.bus.supervisor import supervise
from memoryd.main import ACTORS
from memoryd_client import AsyncClient, MemorydError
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


def watch_schedules(monkeypatch):
    """Every schedule is a loop around `Wakeup.wait`, so its work is over when it is back there and not woken."""
    waiting_on, wait = {}, Wakeup.wait

    async def watched(wakeup, *arguments):
        task = trio.lowlevel.current_task()
        waiting_on[task] = wakeup
        await wait(wakeup, *arguments)
        waiting_on[task] = None

    async def all_asleep(client):
        try:
            # Every actor answers this, after the notices that were on their way to it.
            actors = (await client.status()).actors
        except MemorydError:
            return False
        alive = [wakeup for task, wakeup in waiting_on.items() if task.coro.cr_frame]
        assert alive
        return all(each.state == "running" for each in actors.values()) and all(
            wakeup and not wakeup.is_set() for wakeup in alive
        )

    monkeypatch.setattr(Wakeup, "wait", watched)
    return lambda client: until(lambda: all_asleep(client))
