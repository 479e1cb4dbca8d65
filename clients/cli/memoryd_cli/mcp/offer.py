"""What the server offers: the daemon's tools and its protocol text, kept up to date and remembered on disk."""

import contextlib
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from memoryd_client import Client, MemorydError
from memoryd_protocol import codec, framing, notices
from memoryd_protocol.local.home import Home, write_atomically
from memoryd_protocol.prompts import Tool

# The offer under the default settings, for a home that has none yet. `make docs` writes it.
FIRST_OFFER = Path(__file__).with_name("first_offer.json")
_RETRY_SECONDS = 0.5
_CONFIRM_SECONDS = 0.1


class Offer(msgspec.Struct, frozen=True):
    tools: tuple[Tool, ...] = ()
    instructions: str = ""


class OfferKeeper:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._file = home.run / "mcp-offer.json"
        self._client = Client(home.root)
        # From the last run, until the daemon has answered.
        self._offer = self._remembered()
        self._tried = threading.Event()

    def current(self) -> Offer:
        """It waits a moment for the daemon's word: instructions are given once, and some clients list once."""
        self._tried.wait(_CONFIRM_SECONDS)
        self._tried.set()
        return self._offer

    def follow(self, look_again: Callable[[], None]) -> None:
        """Never returns, and never starts a daemon, so that `memoryd stop` holds while nobody calls."""
        while True:
            with contextlib.suppress(OSError, MemorydError), socket.socket(socket.AF_UNIX) as listener:
                listener.connect(str(self._home.notices_socket))
                self._follow_one_daemon(listener, look_again)
            self._tried.set()
            time.sleep(_RETRY_SECONDS)

    def _follow_one_daemon(self, listener: socket.socket, look_again: Callable[[], None]) -> None:
        listener.sendall(framing.greeting(framing.SUB))
        deframer, stale = framing.Deframer(framing.SUB), True
        while True:
            deframer.feed(listener.recv(65_536))
            while (notice := deframer.next_message()) is not None:
                stale = stale or codec.decode_topic(notice)[0] == notices.SETTINGS_CHANGED
            if stale:
                self._refresh()
            look_again()
            stale = False

    def _refresh(self) -> None:
        has_model = bool(self._client.call("model.list")["models"])
        tools = tuple(tool for tool in self._client.list_tools().tools if has_model or not tool.needs_model)
        sections = self._client.sections().sections
        protocol = "".join(section.text for section in sections if section.name == "memory:protocol")
        # A pause empties the sections, and must not reach the conversations that begin after it.
        before, self._offer = self._offer, Offer(tools, protocol or self._offer.instructions)
        self._tried.set()
        if self._offer != before or not self._file.exists():
            with contextlib.suppress(OSError):
                write_atomically(self._file, msgspec.json.encode(self._offer))

    def _remembered(self) -> Offer:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=Offer)
        except (OSError, ValueError):
            return msgspec.json.decode(FIRST_OFFER.read_bytes(), type=Offer)
