"""One conversation's use of memory, with a fallback for every call, so that it never fails or stalls."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any, Protocol

from memoryd_client._core import Messages, PathLike, Steps
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.prompts import Context, Sections

_log = logging.getLogger("memoryd")


class _Client(Protocol):
    """The calls are plain in `Client`, and awaited in `AsyncClient`."""

    def _resting(self) -> bool: ...
    @property
    def sections(self) -> Callable[..., Any]: ...
    @property
    def context(self) -> Callable[..., Any]: ...
    @property
    def publish_turn(self) -> Callable[..., Any]: ...


class _State:
    def __init__(self, session: str, cwd: PathLike | None) -> None:
        # Raise this after each compaction of the conversation.
        self.epoch = 0
        self._caller: dict[str, Any] = {"session": session, "cwd": cwd}
        self._system_prompt = ""
        self._cursor = 0
        self._seq = 0
        self._offline = False

    def _take_sections(self, reply: Sections) -> None:
        self._offline = False
        self._system_prompt = "\n\n".join(section.text for section in reply.sections if section.text)

    def _take_context(self, reply: Context) -> str:
        self._offline = False
        self._cursor = reply.cursor
        return reply.text

    def _failed(self, error: MemorydError) -> None:
        if not self._offline:
            _log.warning("memory is offline: %s", error)
        self._offline = True

    def _turn(self, messages: Messages, tools: list[str] | None, steps: Steps) -> dict[str, Any]:
        self._seq = max(self._seq + 1, time.time_ns() // 1_000_000)
        return self._caller | {"seq": self._seq, "messages": messages, "tools": tools, "steps": steps}


class Conversation(_State):
    def __init__(self, client: _Client, session: str, cwd: PathLike | None) -> None:
        super().__init__(session, cwd)
        self._client = client

    def system_prompt(self) -> str:
        """The sections as one text; the last good one while the daemon does not answer."""
        if not self._client._resting():
            try:
                self._take_sections(self._client.sections(**self._caller, epoch=self.epoch))
            except MemorydError as error:
                self._failed(error)
        return self._system_prompt

    def context(self, text: str | None = None) -> str:
        """Text to append at this step, often empty. `text` is the user's new message."""
        if not self._client._resting():
            try:
                reply = self._client.context(text, self.epoch, self._cursor, **self._caller)
                return self._take_context(reply)
            except MemorydError as error:
                self._failed(error)
        return ""

    def end_turn(self, messages: Messages, tools: list[str] | None = None, steps: Steps = ()) -> bool:
        return bool(self._client.publish_turn(**self._turn(messages, tools, steps)))


class AsyncConversation(_State):
    """`Conversation` for trio."""

    def __init__(self, client: _Client, session: str, cwd: PathLike | None) -> None:
        super().__init__(session, cwd)
        self._client = client

    async def system_prompt(self) -> str:
        if not self._client._resting():
            try:
                self._take_sections(await self._client.sections(**self._caller, epoch=self.epoch))
            except MemorydError as error:
                self._failed(error)
        return self._system_prompt

    async def context(self, text: str | None = None) -> str:
        if not self._client._resting():
            try:
                reply = await self._client.context(text, self.epoch, self._cursor, **self._caller)
                return self._take_context(reply)
            except MemorydError as error:
                self._failed(error)
        return ""

    async def end_turn(self, messages: Messages, tools: list[str] | None = None, steps: Steps = ()) -> bool:
        return bool(await self._client.publish_turn(**self._turn(messages, tools, steps)))
