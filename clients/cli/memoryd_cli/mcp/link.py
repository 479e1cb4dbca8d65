"""Tool calls and sections from a daemon that may be missing, frozen or restarting."""

import os
import queue
import threading
import time
from typing import Any

from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart
from memoryd_cli.mcp.callers import Caller
from memoryd_client import Client, MemorydError, OfflineError
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import is_barred, process_is_off

# It covers starting a daemon and a tool's wait for a model.
_CALL_SECONDS = 8
_PROBE_SECONDS = 1
_SILENT = "memoryd does not answer; `memoryd doctor` looks for the cause"


class Link:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._stalled = False

    def is_off(self, directory: str, session: str | None = None) -> bool:
        return process_is_off() or is_barred(self._home, session, directory)

    def call_tool(self, caller: Caller, name: str, arguments: object) -> tuple[str, bool]:
        """The text for the model, and whether it tells of an error."""
        try:
            if self.is_off(caller.cwd, caller.session):
                return "Memory is switched off here by the user. Go on without it.", True
            result = self._call(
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

    def sections(self, caller: Caller) -> str:
        if self.is_off(caller.cwd, caller.session):
            return ""
        # With no session: the daemon would count them as shown to it, and the reader may be a person.
        reply = self._call("prompt.sections", caller._replace(session=None))
        return "\n\n".join(section["text"] for section in reply["sections"] if section["text"])

    def _call(self, method: str, caller: Caller, **params: object) -> Any:
        try:
            if self._stalled:
                # A frozen daemon costs the whole deadline only once, and finds no queue of changes when it thaws.
                self._call_within(_PROBE_SECONDS, "tools.list", {})
                self._stalled = False
            return self._call_within(_CALL_SECONDS, method, params | caller._asdict())
        except OfflineError as error:
            if error.type != "timeout":
                raise
            self._stalled = True
            raise OfflineError("timeout", _SILENT) from None

    def _call_within(self, seconds: float, method: str, params: dict[str, Any]) -> Any:
        deadline = time.monotonic() + seconds
        started = queue.SimpleQueue[Exception | None]()
        # In a thread, so that a slow start goes on after this call has given up.
        threading.Thread(target=lambda: started.put(self._start_daemon()), daemon=True).start()
        try:
            if failure := started.get(timeout=seconds):
                raise OfflineError("offline", str(failure))
        except queue.Empty:
            raise OfflineError("timeout", _SILENT) from None
        with Client(self._home.root, timeout=deadline - time.monotonic()) as client:
            return client.call(method, **params)

    def _start_daemon(self) -> Exception | None:
        try:
            autostart.ensure(self._home)
        except (CommandError, OSError) as error:
            return error
        return None
