"""Time-sync: tells the time, and whether the machine's clock can be trusted."""

from __future__ import annotations

import contextlib
import math
from collections.abc import AsyncIterator
from datetime import UTC, datetime

import trio
from msgspec.structs import replace

from memoryd.bus.actor import Actor, Surroundings, Wakeup, log, logged
from memoryd.bus.port import Port
from memoryd.messages import control
from memoryd.network import new_client
from memoryd.rules import clock_watch
from memoryd_protocol import methods
from memoryd_protocol.clock import Clock
from memoryd_protocol.common import Params

_UNCACHED = {"Cache-Control": "no-cache"}
_LOOK_SECONDS = 60.0
_FIRST_ATTEMPT_SECONDS = 1.0


class TimeSync(Actor):
    name = "time-sync"

    def __init__(self, port: Port, surroundings: Surroundings) -> None:
        super().__init__(port, surroundings)
        self._uptime = surroundings.uptime
        # Not from now, or a restart of this actor would put an end to a doubt. It may revive one for a day.
        self._watch = clock_watch.begin(*surroundings.began)
        self._announced = ("local", True)
        # Empty while the network must not be asked.
        self._urls: tuple[str, ...] = ()
        self._asked_at = -math.inf
        self._ask_now = Wakeup()
        self._attempt = trio.CancelScope()
        self._attempted = trio.Event()
        self._wait_until = -math.inf
        self.handle(methods.CLOCK_GET, self._get)

    @contextlib.asynccontextmanager
    async def running(self, nursery: trio.Nursery) -> AsyncIterator[None]:
        self.on_reconfigured()
        nursery.start_soon(self._keep_looking)
        nursery.start_soon(self._keep_asking)
        yield

    def on_reconfigured(self) -> None:
        settings = self.config.settings
        urls = settings.time.urls if settings.enabled and settings.prompt.date else ()
        if urls != self._urls:
            if not urls:
                self._attempted.set()
            elif not self._urls:
                self._attempted.set()
                self._attempted = trio.Event()
                self._wait_until = trio.current_time() + _FIRST_ATTEMPT_SECONDS
            self._urls = urls
            self._attempt.cancel()
            self._asked_at = -math.inf
            self._watch = clock_watch.without_network(self._watch)
        self._ask_now.set()
        self._look()

    async def _get(self, _: Params) -> Clock:
        # A prompt built just after the switch keeps its date, so a short wait for a good one pays.
        with trio.move_on_at(self._wait_until):
            await self._attempted.wait()
        return replace(self._look(), timezone=self.config.timezone)

    async def _health(self, params: Params) -> list[str]:
        self._look()
        return await super()._health(params)

    def _look(self) -> Clock:
        wall, uptime = self.now(), self._uptime()
        if clock_watch.jumped(self._watch, wall, uptime):
            self._asked_at = -math.inf
        if asking := self._seconds_until_due() <= 0:
            self._ask_now.set()
        self._watch = clock_watch.observe(self._watch, wall, uptime, asking=asking)
        clock = clock_watch.verdict(self._watch)
        if clock.trusted:
            self.problems.pop("clock", None)
        else:
            self.problems["clock"] = f"The time is in doubt: {clock.doubt}. Check the system's date and time."
        if (clock.source, clock.trusted) != self._announced:
            self._announced = clock.source, clock.trusted
            log.info("clock changed", source=clock.source, trusted=clock.trusted)
            self.port.publish(control.CLOCK_CHANGED, clock)
        return clock

    def _seconds_until_due(self) -> float:
        if not self._urls:
            return math.inf
        return self._asked_at + self.config.settings.time.interval_minutes * 60 - self._uptime()

    def _seconds_slept(self) -> float:
        """From an arbitrary start: the uptime goes on during suspend, and trio's clock does not."""
        return self._uptime() - trio.current_time()

    async def _keep_looking(self) -> None:
        # Also what notices a request that fell due during suspend, when trio's timers stand still.
        while True:
            await trio.sleep(_LOOK_SECONDS)
            self._look()

    async def _keep_asking(self) -> None:
        while True:
            if (seconds := self._seconds_until_due()) > 0:
                await self._ask_now.wait(seconds)
                continue
            with trio.CancelScope() as self._attempt, logged("pass", actor=self.name) as line:
                slept = self._seconds_slept()
                network = await self._ask()
                # The settings may have changed as the answer came in.
                await trio.lowlevel.checkpoint_if_cancelled()
                line["answered"] = network is not None
                # An answer that was on its way when the machine slept tells the time before the sleep.
                if self._seconds_slept() - slept > clock_watch.TOLERANCE_SECONDS:
                    continue
                self._asked_at = uptime = self._uptime()
                if network:
                    self._watch = clock_watch.heard(self._watch, network, uptime)
                else:
                    self._watch = clock_watch.unanswered(self._watch, uptime)
                self._look()
                self._attempted.set()

    async def _ask(self) -> datetime | None:
        for number, url in enumerate(self._urls):
            try:
                client = await trio.to_thread.run_sync(new_client, url, _UNCACHED, abandon_on_cancel=True)
                with trio.fail_after(self.config.settings.time.timeout_seconds):
                    async with client:
                        response = await client.head(url)
                return _parse_date(response.headers["date"])
            # Odd URLs, proxies and certificate files raise far more than httpx's own errors.
            except Exception as error:
                log.info("no time from a URL", number=number, error=type(error).__name__)
        return None


def _parse_date(header: str) -> datetime:
    from email.utils import parsedate_to_datetime

    date = parsedate_to_datetime(header)
    if not clock_watch.is_plausible(date):
        raise ValueError("implausible date")
    return date if date.tzinfo else date.replace(tzinfo=UTC)
