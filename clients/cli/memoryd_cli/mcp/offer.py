"""What the server offers: the daemon's tools and its protocol text, kept up to date and remembered on disk."""

import contextlib
from collections.abc import Awaitable, Callable

import msgspec
import trio

from memoryd_client import AsyncClient, MemorydError
from memoryd_protocol import codec, framing, notices
from memoryd_protocol.local.home import Home, write_atomically
from memoryd_protocol.prompts import Tool

_RETRY_SECONDS = 0.5


class Offer(msgspec.Struct, frozen=True):
    tools: tuple[Tool, ...] = ()
    instructions: str = ""


class OfferKeeper:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._file = home.run / "mcp-offer.json"
        self._client = AsyncClient(home.root)
        # From the last run, until the daemon has answered.
        self.offer = self._remembered()
        self.confirmed = trio.Event()

    async def follow(self, on_new_tools: Callable[[], Awaitable[None]]) -> None:
        """Runs until cancelled. It never starts a daemon, so that `memoryd stop` holds while nobody calls."""
        while True:
            with contextlib.suppress(OSError, trio.BrokenResourceError, MemorydError):
                async with await trio.open_unix_socket(self._home.notices_socket) as listener:
                    await self._follow_one_daemon(listener, on_new_tools)
            await trio.sleep(_RETRY_SECONDS)

    async def _follow_one_daemon(
        self, listener: trio.SocketStream, on_new_tools: Callable[[], Awaitable[None]]
    ) -> None:
        await listener.send_all(framing.greeting(framing.SUB))
        deframer, stale = framing.Deframer(framing.SUB), True
        while True:
            deframer.feed(bytes(await listener.receive_some()))
            while (notice := deframer.next_message()) is not None:
                stale = stale or codec.decode_topic(notice)[0] == notices.SETTINGS_CHANGED
            if stale and await self._refresh():
                await on_new_tools()
            stale = False

    async def _refresh(self) -> bool:
        """Whether the tools have changed."""
        tools = (await self._client.list_tools()).tools
        sections = (await self._client.sections()).sections
        protocol = "".join(section.text for section in sections if section.name == "memory:protocol")
        before, self.offer = self.offer, Offer(tuple(tools), protocol)
        self.confirmed.set()
        if self.offer != before:
            with contextlib.suppress(OSError):
                write_atomically(self._file, msgspec.json.encode(self.offer))
        return self.offer.tools != before.tools

    def _remembered(self) -> Offer:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Offer)
        except (OSError, ValueError):
            return Offer()
