"""The injector: sections that hold still for a session, and context for whatever happens meanwhile."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

import trio

from memoryd.bus.actor import Actor, Surroundings
from memoryd.bus.port import Port
from memoryd.messages import prompting
from memoryd.rules import context, sections
from memoryd_protocol import methods
from memoryd_protocol.prompts import Context, GetContext, GetSections, Sections


class Injector(Actor):
    name = "injector"
    calls = ("store",)

    def __init__(self, port: Port, surroundings: Surroundings) -> None:
        super().__init__(port, surroundings)
        self._locks: WeakValueDictionary[str, trio.Lock] = WeakValueDictionary()
        self.handle(methods.PROMPT_SECTIONS, self._sections)
        self.handle(methods.PROMPT_CONTEXT, self._context)

    async def _sections(self, params: GetSections) -> Sections:
        async with self._in_turn(params.session):
            while (config := self.config).settings.enabled:
                asking: dict[str, Any] = _asker(params) | {"stamp": sections.stamp(config)}
                recompute = config.settings.prompt.refresh == "always"
                opened = await self.port.call(
                    prompting.OPEN_SECTIONS, prompting.OpenSections(**asking, recompute=recompute)
                )
                if opened.material is None:
                    return Sections(sections=opened.sections or sections.in_order({}))
                rendered, marks = sections.render(opened.material, config)
                frozen = prompting.FreezeSections(**asking, sections=rendered, marks=marks)
                if params.session is None or await self.port.call(prompting.FREEZE_SECTIONS, frozen):
                    return Sections(sections=rendered)
        return Sections(sections=sections.in_order({}))

    async def _context(self, params: GetContext) -> Context:
        if not self.config.settings.enabled:
            return Context(text="", cursor=params.cursor or 0)
        async with self._in_turn(params.session):
            news = await self.port.call(prompting.GET_NEWS, params)
            text, marks = context.render(news, self.config)
            if params.session is None or not marks:
                return Context(text=text, cursor=news.cursor)
            delivery = prompting.Deliver(**_asker(params), cursor=news.cursor, marks=marks)
            return Context(text=text, cursor=await self.port.call(prompting.DELIVER, delivery))

    @asynccontextmanager
    async def _in_turn(self, session: str | None) -> AsyncIterator[None]:
        """One request of a session at a time, so that none is told the same thing twice."""
        lock = self._locks.setdefault(session, trio.Lock()) if session else trio.Lock()
        async with lock:
            yield


def _asker(params: GetSections | GetContext) -> dict[str, Any]:
    return {"session": params.session, "cwd": params.cwd, "agent": params.agent, "epoch": params.epoch}
