"""The settings actor: owns `config.toml` and the identity files, and tells the other actors when they change."""

from __future__ import annotations

import contextlib
import time
from collections.abc import AsyncIterator
from typing import Any

import trio
from msgspec.structs import replace

from memoryd.actors.settings import config_file, identity_files, system
from memoryd.bus.actor import Actor, Surroundings, log
from memoryd.bus.port import Port
from memoryd.messages import control
from memoryd.messages.control import Config
from memoryd.rules.secrets.redaction import redact
from memoryd.rules.settings import keys
from memoryd.rules.text.containers import escape
from memoryd_protocol import methods, notices
from memoryd_protocol.common import Done, Params
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.identity import Identity, SavedIdentity, SetIdentity
from memoryd_protocol.local import saved_settings, versions
from memoryd_protocol.settings import SECTIONS, PeakSettings, SetSettings, Settings, SettingsInfo

_POLL_SECONDS = 1.0
_TELL_SECONDS = 5.0


class SettingsActor(Actor):
    name = "settings"
    calls_every_actor = True

    def __init__(self, port: Port, surroundings: Surroundings) -> None:
        super().__init__(port, surroundings)
        self._changing = trio.Lock()
        self._seen: object = None
        self._identity = Identity()
        self.handle(control.REFRESH_CONFIG, self._refresh)
        self.handle(methods.IDENTITY_GET, self._get_identity)
        self.handle(methods.IDENTITY_SET, self._set_identity)
        self.handle(control.GET_CONFIG, self._get_config)
        self.handle(methods.SETTINGS_GET, self._get)
        self.handle(methods.SETTINGS_SET, self._set)
        self.handle(methods.SETTINGS_DESCRIBE, self._describe)

    async def load_config(self) -> Config:
        return self._resolved(self._read())

    @contextlib.asynccontextmanager
    async def running(self, nursery: trio.Nursery) -> AsyncIterator[None]:
        nursery.start_soon(self._watch)
        yield

    async def _get_config(self, _: Params) -> Config:
        return self.config

    async def _get(self, _: Params) -> dict[str, Any]:
        await self._refresh()
        return keys.flatten(self.config.settings)

    async def _describe(self, _: Params) -> SettingsInfo:
        await self._refresh()
        return SettingsInfo(settings=keys.describe(self.config.settings), sections=list(SECTIONS))

    async def _set(self, params: SetSettings) -> dict[str, Any]:
        async with self._changing:
            await trio.to_thread.run_sync(config_file.change, self.home, params.values)
        self._seen = None
        return await self._get(params)

    async def _get_identity(self, _: Params) -> Identity:
        await self._refresh()
        return self._identity

    async def _set_identity(self, params: SetIdentity) -> SavedIdentity:
        async with self._changing:
            await trio.to_thread.run_sync(identity_files.write, self.home, params)
        self._seen = None
        saved = await self._get_identity(params)
        return SavedIdentity(soul=saved.soul, user=saved.user, soul_cut=self._soul_cut())

    def _soul_cut(self) -> int:
        prompt = self.config.settings.prompt
        return (
            max(0, len(escape(self.config.soul)) - prompt.soul_chars)
            if prompt.identity and prompt.soul_chars
            else 0
        )

    async def _health(self, params: Params) -> list[str]:
        await self._refresh()
        # The file may have been written in an editor, where nobody could say so.
        cut = f"{self.home.soul}: its last {self._soul_cut():,} characters are in no prompt; see prompt.soul_chars."
        return [*await super()._health(params), *([cut] if self._soul_cut() else [])]

    async def _watch(self) -> None:
        # The file may have changed while this actor was restarting.
        await self._tell_actors()
        while True:
            await trio.sleep(_POLL_SECONDS)
            await self._refresh()

    async def _refresh(self, _: Params | None = None) -> Done:
        async with self._changing:
            if self._versions() == self._seen:
                return Done()
            seen = self._identity, dict(self.problems)
            old, new = self.config, self._resolved(self._read(self.config.settings))
            if replace(new, revision=old.revision) != old:
                self.config = new
                await self._tell_actors()
                before, after = map(keys.flatten, (old.settings, new.settings))
                changed = [key for key in after if after[key] != before[key]]
                log.info("settings changed", keys=changed)
                self.port.publish(notices.SETTINGS_CHANGED, {"keys": changed})
            elif (self._identity, self.problems) != seen:
                # No actor holds the text of `user.md` or a file's fault, but a watcher may be showing them.
                self.port.publish(notices.SETTINGS_CHANGED, {"keys": []})
        return Done()

    def _versions(self) -> list[tuple[int, ...]]:
        return list(map(versions.of, (self.home.config, *identity_files.paths(self.home).values())))

    def _read(self, held: Settings | None = None) -> Settings:
        self._seen = self._versions()
        for name, path in identity_files.paths(self.home).items():
            try:
                self._identity = replace(self._identity, **{name: identity_files.read(path)})
                self.problems.pop(name, None)
            except MemorydError as error:
                self.problems[name] = f"{path}: {error}. Its last good text stays in force."
        settings, problem = saved_settings.in_force(self.home, keep_copy=True)
        if problem:
            self.problems["config"] = f"{self.home.config}: {problem}. The last good settings stay in force."
            log.warning("settings refused")
            return held or settings
        self.problems.pop("config", None)
        return settings

    def _resolved(self, settings: Settings) -> Config:
        peak, default = settings.model.peak, PeakSettings()
        return Config(
            revision=time.monotonic_ns(),
            settings=settings,
            language=system.language() if settings.language == "auto" else settings.language,
            timezone=system.timezone() if settings.timezone == "auto" else settings.timezone,
            # Windows that were read from the file are another object than the default, even if equal to it.
            has_own_peak_hours=peak.windows is not default.windows or peak.timezone != default.timezone,
            soul=redact(self._identity.soul.strip()),
            has_user_file=bool(self._identity.user.strip()),
        )

    async def _tell_actors(self) -> None:
        """By request and not by notice, which could be dropped and could not be waited for."""

        async def tell(actor: str) -> None:
            # One that is restarting asks for the settings when it is back.
            with contextlib.suppress(MemorydError):
                await self.port.relay(control.RECONFIGURE, self.config, to=actor, seconds=_TELL_SECONDS)

        async with trio.open_nursery() as nursery:
            for actor in (await self.port.call(control.LIST_ACTORS, Params())).keys() - {self.name}:
                nursery.start_soon(tell, actor)
