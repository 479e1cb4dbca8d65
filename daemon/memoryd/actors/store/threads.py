"""Database work, off the event loop: a few readers, and one writer that commits all that is waiting at once."""

from __future__ import annotations

import math
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import dataclass, field
from typing import Any, cast

import trio

from memoryd.bus.actor import Actor
from memoryd.storage import database, execution
from memoryd.storage.database import Connection
from memoryd.storage.execution import Operation, Outcome, T

_READERS = 3
_MOST_IDS_IN_A_NOTICE = 1_000


@dataclass
class _Job:
    operation: Operation[Any]
    outcome: Outcome = field(default_factory=Outcome)
    done: trio.Event = field(default_factory=trio.Event)


class Threads:
    def __init__(self, actor: Actor, writer: Connection, readers: list[Connection]) -> None:
        self._actor = actor
        self._writer = writer
        self._readers = readers
        self._reader_free = trio.Semaphore(len(readers))
        # Unbounded here, because the bus bounds how many requests can be in flight.
        self._submit, self._submitted = trio.open_memory_channel[_Job](math.inf)

    async def read(self, operation: Operation[T]) -> T:
        actor = self._actor
        async with self._reader_free:
            db = self._readers.pop()
            try:
                return await trio.to_thread.run_sync(
                    execution.read, db, actor.home, actor.config, actor.now(), operation
                )
            finally:
                self._readers.append(db)

    async def write(self, operation: Operation[T]) -> T:
        """Returns after the commit."""
        job = _Job(operation)
        self._submit.send_nowait(job)
        await job.done.wait()
        if job.outcome.error:
            raise job.outcome.error
        return cast(T, job.outcome.result)

    async def keep_writing(self) -> None:
        actor = self._actor
        async for first in self._submitted:
            waiting = self._submitted.statistics().current_buffer_used
            jobs = [first, *(self._submitted.receive_nowait() for _ in range(waiting))]
            outcomes = await trio.to_thread.run_sync(
                execution.write,
                self._writer,
                actor.home,
                actor.config,
                actor.now(),
                [job.operation for job in jobs],
            )
            for job, outcome in zip(jobs, outcomes, strict=True):
                for topic, ids in outcome.notices.items():
                    for start in range(0, len(ids), _MOST_IDS_IN_A_NOTICE):
                        actor.port.publish(topic, {"ids": ids[start : start + _MOST_IDS_IN_A_NOTICE]})
                job.outcome = outcome
                job.done.set()


@asynccontextmanager
async def open_threads(actor: Actor) -> AsyncIterator[Threads]:
    path = actor.home.database
    # The writer is closed last, which folds the WAL into the file.
    with ExitStack() as stack:
        writer = stack.enter_context(closing(await trio.to_thread.run_sync(database.open_writer, path)))
        readers = [stack.enter_context(closing(database.open_reader(path))) for _ in range(_READERS)]
        threads = Threads(actor, writer, readers)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(threads.keep_writing)
            yield threads
            nursery.cancel_scope.cancel()
