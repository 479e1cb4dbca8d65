"""The store actor: carries requests to the database's one writer and its readers."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import trio

from memoryd.actors.store.threads import Threads, open_threads
from memoryd.bus.actor import Actor, Surroundings, Wakeup
from memoryd.bus.port import Port
from memoryd.rules.admission import admitted
from memoryd.storage import operations, recall, reindexing, requests
from memoryd.storage.operations import Operation
from memoryd_protocol import methods
from memoryd_protocol.common import Change
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.recall import Hits, Recall

# Heat is outside the promise of durability, so recalls are counted in memory and written together.
_WARM_AFTER_SECONDS = 1.0


class Store(Actor):
    name = "store"
    _threads: Threads

    def __init__(self, port: Port, surroundings: Surroundings) -> None:
        super().__init__(port, surroundings)
        self._recalled: Counter[str] = Counter()
        self._warm_soon = Wakeup()
        for operation in operations.READS:
            self.handle(operation.method, partial(self._read, operation))
        for operation in operations.WRITES:
            self.handle(operation.method, partial(self._write, operation))
        self.handle(methods.RECALL, self._recall)

    @contextlib.asynccontextmanager
    async def running(self, nursery: trio.Nursery) -> AsyncIterator[None]:
        async with open_threads(self) as self._threads:
            await self._threads.write(reindexing.rebuild_if_outdated)
            nursery.start_soon(self._keep_warming)
            yield
            await self._warm()

    async def _read(self, operation: Operation, params: Any) -> Any:
        if operation.method is methods.MEMORY_GET:
            await self._warm()
        return await self._threads.read(lambda tx: operation.run(tx, params))

    async def _write(self, operation: Operation, params: Any) -> Any:
        if isinstance(params, Change):
            # Off the writer, so that masking a huge turn holds up nobody else.
            change = await trio.to_thread.run_sync(admitted, params)
            return await self._threads.write(
                lambda tx: requests.apply_once(tx, operation.method.name, operation.run, change)
            )
        return await self._threads.write(lambda tx: operation.run(tx, params))

    async def _recall(self, params: Recall) -> Hits:
        found = await self._threads.read(lambda tx: recall.recall(tx, params))
        if params.touch and recall.has_query(params):
            self._recalled.update(hit.id for hit in found.hits if hit.source != "messages")
            self._warm_soon.set()
        return found

    async def _keep_warming(self) -> None:
        while True:
            await self._warm_soon.wait()
            await trio.sleep(_WARM_AFTER_SECONDS)
            await self._warm()

    async def _warm(self) -> None:
        recalled, self._recalled = self._recalled, Counter()
        if recalled:
            with contextlib.suppress(MemorydError):
                await self._threads.write(lambda tx: recall.warm(tx, recalled))
