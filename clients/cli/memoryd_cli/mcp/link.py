"""Tool calls and sections from a daemon that may be missing, frozen or restarting."""

import os
from typing import Any

import trio

from memoryd_cli.lifecycle import reaching
from memoryd_cli.mcp.callers import Caller
from memoryd_client import AsyncClient, MemorydError, OfflineError
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import is_barred, process_is_off

# It covers starting a daemon and a tool's wait for a model.
_CALL_SECONDS = 8
_PROBE_SECONDS = 1


class Link:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._client = AsyncClient(home.root, timeout=_CALL_SECONDS)
        self._stalled = False

    def is_off(self, directory: str, session: str | None = None) -> bool:
        return process_is_off() or is_barred(self._home, session, directory)

    async def call_tool(self, caller: Caller, name: str, arguments: object) -> tuple[str, bool]:
        """The text for the model, and whether it tells of an error."""
        try:
            if self.is_off(caller.cwd, caller.session):
                return "Memory is switched off here by the user. Go on without it.", True
            result = await self._call(
                "tools.call", caller, name=name, arguments=arguments, request_id=os.urandom(12).hex()
            )
        except OfflineError as error:
            return (
                f"Memory is offline, so this call may have had no effect. Go on without it. ({error})",
                True,
            )
        except MemorydError as error:
            return f"Error ({error.type}): {error}", True
        return result["text"], result["is_error"]

    async def sections(self, caller: Caller) -> str:
        if self.is_off(caller.cwd, caller.session):
            return ""
        # With no session: the daemon would count them as shown to it, and the reader may be a person.
        reply = await self._call("prompt.sections", caller._replace(session=None))
        return "\n\n".join(section["text"] for section in reply["sections"] if section["text"])

    async def _call(self, method: str, caller: Caller, **params: object) -> Any:
        params |= caller._asdict()
        if self._stalled:
            # A frozen daemon costs the whole deadline only once, and finds no queue of changes when it thaws.
            with trio.move_on_after(_PROBE_SECONDS):
                await reaching.call(self._client, "tools.list", {})
                self._stalled = False
        if not self._stalled:
            with trio.move_on_after(_CALL_SECONDS):
                return await reaching.call(self._client, method, params)
        self._stalled = True
        raise OfflineError("timeout", "memoryd does not answer; `memoryd doctor` looks for the cause")
