"""Runs for an actor: one at a time, each recorded in the store and logged."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field

import msgspec
import trio

from memoryd.bus.actor import Actor, Wakeup, logged
from memoryd.bus.port import Port
from memoryd.messages import runs
from memoryd.messages.models import ASK, Answer, Ask
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.runs import GetRun, Run, RunState, StartRun

# A call may wait its turn behind another.
_QUEUE_SECONDS = 600.0
_CLOSE_AGAIN_SECONDS = 2.0
_RETRY_SECONDS = 10.0


class HeldError(Exception):
    """The run cannot go on for now, and its work is kept. The message says why."""


@dataclass
class Progress:
    run: str
    scheduled: bool
    # Added to what the store counted for the run.
    counts: Counter[str] = field(default_factory=Counter)


Work = Callable[[Progress], Awaitable[None]]


class Runner:
    def __init__(self, actor: Actor, kind: str, nursery: trio.Nursery) -> None:
        self._port = actor.port
        self._actor = actor.name
        self._kind = kind
        self._nursery = nursery
        self.turn = trio.Lock()
        # Once for each request, since a retry names the same run.
        self._live: list[str] = []
        self._opening = trio.Lock()
        self._store_failed = Wakeup()
        nursery.start_soon(self._keep_recovering)

    async def recover(self) -> None:
        async with self._opening:
            await self._port.call(runs.RECOVER_RUNS, runs.Recover(self._kind, self._live))

    async def on_request(self, params: StartRun, work: Work) -> Run:
        run = await self._open(runs.OpenRun(kind=self._kind, request_id=params.request_id))
        done = trio.Event()

        async def perform() -> None:
            # If the store is away, the request below is told so too.
            with contextlib.suppress(MemorydError), self._attending(run):
                async with self.turn:
                    # A retried request names a run that has been performed.
                    if (await self._get(run.run)).state == "running":
                        await self._perform(run, work)
            done.set()

        self._nursery.start_soon(perform)
        with trio.move_on_after(params.wait):
            await done.wait()
        return await self._get(run.run)

    async def finish(self, run: str, at_most_seconds: float) -> None:
        """Wait for a run that was requested earlier."""
        if (await self._get(run)).state == "running":
            with trio.move_on_after(at_most_seconds):
                async with self.turn:
                    pass

    async def scheduled(self, work: Work) -> Run:
        async with self.turn:
            run = await self._open(runs.OpenRun(kind=self._kind, scheduled=True))
            with self._attending(run):
                return await self._perform(run, work)

    async def _open(self, opening: runs.OpenRun) -> Run:
        async with self._opening:
            try:
                run = await self._port.call(runs.OPEN_RUN, opening)
            except MemorydError as error:
                # The store may have gone down between its commit and its reply.
                if error.type == "unavailable":
                    self._store_failed.set()
                raise
            self._live.append(run.run)
            return run

    @contextlib.contextmanager
    def _attending(self, run: Run) -> Iterator[None]:
        try:
            yield
        except MemorydError:
            self._store_failed.set()
            raise
        finally:
            self._live.remove(run.run)

    async def _keep_recovering(self) -> None:
        """A run whose end the store missed, because it crashed, would be `running` for ever."""
        while True:
            await self._store_failed.wait()
            try:
                await self.recover()
            except MemorydError:
                await trio.sleep(_RETRY_SECONDS)
                self._store_failed.set()

    async def _get(self, run: str) -> Run:
        detail = await self._port.call(methods.RUN_GET, GetRun(run, limit=1))
        return Run(**{name: getattr(detail, name) for name in Run.__struct_fields__})

    async def _perform(self, run: Run, work: Work) -> Run:
        progress = Progress(run.run, run.scheduled)
        state: RunState = "done"
        reason = None
        with logged("pass", actor=self._actor, run=run.run) as line:
            try:
                await work(progress)
            except HeldError as held:
                state, reason = "held", str(held)
            except MemorydError as error:
                state, reason = "failed", error.message
            closing = runs.CloseRun(run=run.run, state=state, reason=reason, counts=dict(progress.counts))
            closed = await self._close(closing)
            line |= {"state": state, "counts": closed.counts}
        return closed

    async def _close(self, closing: runs.CloseRun) -> Run:
        """Waits out a full disk, or the run would count as running until the next start."""
        while True:
            try:
                return await self._port.call(runs.CLOSE_RUN, closing)
            except MemorydError as error:
                if error.type != "storage":
                    raise
            await trio.sleep(_CLOSE_AGAIN_SECONDS)


async def ask_model(port: Port, ask: Ask) -> Answer:
    return msgspec.convert(await port.relay(ASK, ask, seconds=ask.timeout_seconds + _QUEUE_SECONDS), Answer)
