"""The store's backups: on request, every day, and before a restore or reset."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import trio

from memoryd.actors.store.threads import Threads
from memoryd.bus.actor import Actor, logged
from memoryd.messages import control
from memoryd.rules.secrets.masking import masked
from memoryd.storage import operations
from memoryd.storage.backups import home_files, making, replacing
from memoryd.storage.db import backup_folder, requests
from memoryd.storage.forgetting import trails
from memoryd.storage.tables import index
from memoryd_protocol import methods, notices
from memoryd_protocol.backups import Backup, Backups, CreateBackup, Replaced, RestoreBackup
from memoryd_protocol.common import Change, Params
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.methods import Method

R = TypeVar("R")
# Also the wait after a start, when the first requests want the disk.
CHECK_SECONDS = 60.0
_RETRY_SECONDS = 3_600.0


class BackupDesk:
    def __init__(self, actor: Actor, threads: Threads, save_heat: Callable[[], Awaitable[None]]) -> None:
        self._actor = actor
        self._home = actor.home
        self._threads = threads
        self._save_heat = save_heat
        # An erase takes it too, since it could neither scrub nor name a copy that is being made.
        self.turn = trio.Lock()
        backup_folder.remove_partial_files(self._home)
        actor.handle(methods.BACKUP_LIST, self._list)
        actor.handle(methods.BACKUP_CREATE, partial(self._once, methods.BACKUP_CREATE, self._create))
        actor.handle(methods.BACKUP_RESTORE, partial(self._once, methods.BACKUP_RESTORE, self._replace))
        actor.handle(methods.STORE_RESET, partial(self._once, methods.STORE_RESET, self._replace))

    async def keep_daily(self) -> None:
        while True:
            await trio.sleep(CHECK_SECONDS)
            try:
                async with self.turn:
                    await self._daily()
            except MemorydError as error:
                self._actor.problems["backup"] = f"The daily backup failed: {error}."
                await trio.sleep(_RETRY_SECONDS)
            else:
                self._actor.problems.pop("backup", None)

    async def _daily(self) -> None:
        settings = self._actor.config.settings.backup
        if settings.daily and await self._threads.read(making.is_due, background=True):
            with logged("backup"), making.writing_to(self._home.backups):
                made = await self._make("daily")
                await trio.to_thread.run_sync(backup_folder.rotate, self._home, made, settings.keep)

    async def _once(self, method: Method[Any, R], work: Callable[[Any], Awaitable[R]], params: Change) -> Any:
        """`requests.apply_once`, for work that is no transaction."""
        async with self.turn:
            if params.request_id is None:
                return await work(params)
            change = masked(params)
            is_retry = await self._threads.read(lambda tx: requests.is_known(tx, change))
            result = None if is_retry else await work(params)
            return await self._threads.write(
                lambda tx: requests.apply_once(method.name, lambda *_: result, tx, change)
            )

    async def _list(self, _: Params) -> Backups:
        return Backups(
            backups=await trio.to_thread.run_sync(backup_folder.listed, self._home, self._actor.now())
        )

    async def _create(self, params: CreateBackup) -> Backup:
        return await self._make("manual", Path(params.path) if params.path else None)

    async def _make(self, occasion: str, path: Path | None = None) -> Backup:
        await self._save_heat()
        with self._threads.noting_damage():
            return await trio.to_thread.run_sync(making.make, self._home, self._actor.now(), occasion, path)

    async def _replace(self, params: Change) -> Replaced:
        actor, home = self._actor, self._home
        source = Path(params.path) if isinstance(params, RestoreBackup) else None
        why = "restore" if source else "reset"
        with ExitStack() as stack:
            successor = await trio.to_thread.run_sync(
                lambda: stack.enter_context(replacing.prepared(home, source))
            )
            await self._save_heat()
            # A shutdown must not come between the database and its files.
            with trio.CancelScope(shield=True):
                backup = await self._threads.maintain(
                    lambda live: replacing.swap(live, successor, home, actor.config, actor.now(), why)
                )
                actor.on_notice(index.BACKLOG_GREW, [])
                for topic in (notices.MEMORY_CHANGED, notices.DRAFT_CHANGED):
                    actor.port.publish(topic, {"ids": []})
                await trio.to_thread.run_sync(home_files.put_back, home, successor.files)
                if not source:
                    await self._threads.write(lambda tx: trails.erase(tx, None))
        await actor.port.call(control.REFRESH_CONFIG, Params())
        return Replaced(
            backup=backup, counts=await self._threads.read(lambda tx: operations.count(tx, params))
        )
