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

# Of one kind, waiting or under way. A request need not wait for its run, so the gateway's bounds do not hold these.
MAX_LIVE_RUNS = 1_000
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
        self._turn = trio.Lock()
        # The runs that are waiting or under way, each with its end.
        self._live: dict[str, trio.Event] = {}
        # The shared run that has not begun.
        self._joinable: str | None = None
        self._opening = trio.Lock()
        self._store_failed = Wakeup()
        nursery.start_soon(self._keep_recovering)

    @property
    def is_busy(self) -> bool:
        return self._turn.locked()

    async def recover(self) -> None:
        async with self._opening:
            await self._port.call(runs.RECOVER_RUNS, runs.Recover(self._kind, list(self._live)))

    async def on_request(self, params: StartRun, work: Work, *, shared: bool = False) -> Run:
        """`shared` work is the same for every request, so all that come before it begins get one run."""
        async with self._opening:
            run = await self._open(
                runs.Opening(
                    runs.OpenRun(kind=self._kind, request_id=params.request_id),
                    joins=self._joinable if shared else None,
                    full=not shared and len(self._live) >= MAX_LIVE_RUNS,
                )
            )
            if run.state == "running" and run.run not in self._live:
                self._live[run.run] = trio.Event()
                self._nursery.start_soon(self._perform_in_turn, run, work)
                if shared:
                    self._joinable = run.run
        await self._wait(run.run, params.wait)
        return await self._get(run.run)

    async def finish(self, run: str, at_most_seconds: float) -> None:
        """Wait for a run that was requested earlier."""
        await self._wait((await self._get(run)).run, at_most_seconds)

    async def scheduled(self, work: Work) -> Run:
        async with self._turn:
            async with self._opening:
                run = await self._open(runs.Opening(runs.OpenRun(kind=self._kind, scheduled=True)))
                self._live[run.run] = trio.Event()
            with self._attending(run):
                return await self._perform(run, work)

    async def _wait(self, run: str, at_most_seconds: float) -> None:
        if run in self._live:
            with trio.move_on_after(at_most_seconds):
                await self._live[run].wait()

    async def _open(self, opening: runs.Opening) -> Run:
        try:
            opened = await self._port.call(runs.OPEN_RUN, opening)
        except MemorydError as error:
            # The store may have gone down between its commit and its reply.
            if error.type == "unavailable":
                self._store_failed.set()
            raise
        if opened.run is None:
            raise MemorydError(
                "unavailable",
                f"{MAX_LIVE_RUNS:,} {self._kind} runs are unfinished; try again when some have ended",
            )
        return opened.run

    async def _perform_in_turn(self, run: Run, work: Work) -> None:
        # If the store is away, whoever waits for the run is told so too.
        with contextlib.suppress(MemorydError), self._attending(run):
            async with self._turn:
                if self._joinable == run.run:
                    self._joinable = None
                # It may have ended while the store's reply to a retry or a joiner was on its way.
                if (await self._get(run.run)).state == "running":
                    await self._perform(run, work)

    @contextlib.contextmanager
    def _attending(self, run: Run) -> Iterator[None]:
        try:
            yield
        except MemorydError:
            self._store_failed.set()
            raise
        finally:
            self._live.pop(run.run).set()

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
