"""The store's steps of a sync that are more than one transaction."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Any

import trio
from msgspec.structs import replace

from memoryd.actors.store.threads import Threads
from memoryd.bus.actor import Actor
from memoryd.messages import syncing
from memoryd.messages.syncing import Pass, Take, Taken
from memoryd.rules.secrets.masking import masked
from memoryd.storage.forgetting import erasure
from memoryd.storage.sync import erasing, sending, taking
from memoryd_protocol.common import Done, Params


class SyncDesk:
    def __init__(
        self, actor: Actor, threads: Threads, backing_up: trio.Lock, save_heat: Callable[[], Awaitable[None]]
    ) -> None:
        self._actor, self._threads, self._backing_up, self._save_heat = actor, threads, backing_up, save_heat
        actor.handle(syncing.NOTICE, self._notice)
        actor.handle(syncing.TAKE, self._take)
        actor.handle(syncing.SCRUB, self._scrub)

    async def _notice(self, params: Pass) -> int:
        await self._save_heat()
        return await self._threads.write(lambda tx: sending.notice(tx, params), background=True)

    async def _take(self, params: Take) -> Taken:
        news = await self._threads.read(lambda tx: taking.news(tx, params.entries), background=True)
        if params.entries and not news:
            return Taken(run=params.run)
        params = replace(params, entries=await trio.to_thread.run_sync(_masked, news))
        return await self._threads.write(lambda tx: taking.take(tx, params), background=True)

    async def _scrub(self, _: Params) -> Done:
        actor, threads = self._actor, self._threads
        if await threads.read(lambda tx: tx.meta(erasing.PENDING)):
            async with self._backing_up:
                await threads.maintain(erasure.scrub)
                ids = await threads.read(lambda tx: tx.column("SELECT id FROM erased"))
                await trio.to_thread.run_sync(erasing.in_backups, actor.home, actor.config, actor.now(), ids)
                await threads.write(lambda tx: tx.run("DELETE FROM meta WHERE key = ?", erasing.PENDING))
        return Done()


def _masked(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each | {"record": masked(each.get("record"))} for each in entries]
