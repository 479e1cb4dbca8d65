"""The MCP server: a relay, on standard input and output, of the daemon's tools and sections.

Hosts wait only briefly for a server's tools, so it imports neither the MCP SDK nor trio; a test keeps them out.
"""

import contextlib
import os
import signal
import threading

from memoryd_cli import loading
from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import process_is_off


def run(agent: str | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with loading.for_good():
        from memoryd_cli.mcp.server import Server

    home = Home()
    threading.Thread(target=_start_daemon, args=(home,), daemon=True).start()
    Server(home, agent).serve()
    # Threads may still be waiting for the daemon.
    os._exit(0)


def _start_daemon(home: Home) -> None:
    if not process_is_off():
        # The first tool call tries again, and reports the cause.
        with contextlib.suppress(CommandError, OSError):
            autostart.ensure(home)
