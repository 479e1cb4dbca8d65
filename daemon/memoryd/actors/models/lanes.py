"""One route's traffic: whose turn it is, and its rest after a failure."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import trio

from memoryd.rules.models import failures
from memoryd.rules.models.failures import Reply


class Lane:
    def __init__(self) -> None:
        # The last failure, until a call gets through.
        self.trouble: Reply | None = None
        self.rests_until = -math.inf
        self._failures = 0
        # The first has the turn.
        self._queue: list[tuple[bool, trio.Event]] = []

    @property
    def resting(self) -> str | None:
        return self.trouble.reason if self.trouble and trio.current_time() < self.rests_until else None

    @asynccontextmanager
    async def turn(self, *, scheduled: bool) -> AsyncIterator[None]:
        """One call at a time, and work on request before scheduled work."""
        place = scheduled, trio.Event()
        self._queue.append(place)
        self._queue[1:] = sorted(self._queue[1:], key=lambda waiting: waiting[0])
        try:
            self._queue[0][1].set()
            await place[1].wait()
            yield
        finally:
            self._queue.remove(place)
            if self._queue:
                self._queue[0][1].set()

    def rest(self, trouble: Reply, retry_seconds: float) -> None:
        # Work on request is tried during a rest too, and one run may make ten calls.
        if not self.resting:
            self._failures += 1
        self.trouble = trouble
        wait = failures.wait_seconds(trouble, self._failures, retry_seconds)
        self.rests_until = max(self.rests_until, trio.current_time() + wait)

    def recover(self) -> None:
        self.trouble, self._failures, self.rests_until = None, 0, -math.inf
