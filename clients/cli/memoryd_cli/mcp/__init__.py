"""The MCP server: a relay, on standard input and output, of the daemon's tools and sections."""

import contextlib
import signal
import threading

from memoryd_cli import loading
from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import may_autostart as may_autostart
from memoryd_protocol.local.switch import process_is_off


def run(agent: str | None) -> None:
    # The SDK reads its input in a thread that no exception can interrupt.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    home = Home()
    # The daemon and the SDK each take a second or more to load, so they load side by side.
    starting = threading.Thread(target=_start_daemon, args=(home,), daemon=True)
    starting.start()

    import trio

    with loading.for_good():
        from memoryd_cli.mcp.server import serve

    trio.run(serve, home, agent, starting.is_alive)


def _start_daemon(home: Home) -> None:
    if not process_is_off():
        # The first tool call tries again, and reports the cause.
        with contextlib.suppress(CommandError, OSError):
            autostart.ensure(home)
