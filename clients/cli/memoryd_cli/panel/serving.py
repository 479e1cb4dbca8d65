"""Listening, until the person or dsh has finished."""

import errno
import os
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path

import trio

from memoryd_cli.errors import CommandError
from memoryd_cli.panel import connections
from memoryd_cli.panel.routes import application
from memoryd_cli.panel.tokens import Tokens
from memoryd_cli.terminal import output

_LOOPBACK = "127.0.0.1"


def on_port(ports: list[int], open_browser: bool) -> None:
    """On the first of `ports` that is free."""
    listener, tokens = _listen(ports), Tokens()
    link = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token="

    def announce() -> None:
        output.say(link + tokens.main)
        output.note("The panel is at that link. Ctrl-C stops it.")
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(link + tokens.for_one_use(),), daemon=True).start()

    trio.run(_serve, listener, tokens, announce)


def for_dsh(path: Path, token: str) -> None:
    """Prints the token once it listens. Its input closes however dsh ends, and then it ends too."""

    async def deleted() -> None:
        """dsh starts another at the next request."""
        while await trio.Path(path).exists():  # noqa: ASYNC110
            await trio.sleep(1)

    listener = socket.socket(socket.AF_UNIX)
    path.unlink(missing_ok=True)
    listener.bind(str(path))
    try:
        path.chmod(0o600)
        listener.listen()
        trio.run(_serve, listener, Tokens(token), lambda: output.say(token), _end_of_input, deleted)
    finally:
        path.unlink(missing_ok=True)


def _listen(ports: list[int]) -> socket.socket:
    for port in ports:
        try:
            return socket.create_server((_LOOPBACK, port))
        except OSError as error:
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                raise
            problem = os.strerror(error.errno)
    raise CommandError(f"Cannot listen on port {port}: {problem}. Give another --port, or 0 for any.")


async def _serve(
    listener: socket.socket,
    tokens: Tokens,
    announce: Callable[[], None],
    *endings: Callable[[], Awaitable[object]],
) -> None:
    async def stop_after(event: Callable[[], Awaitable[object]]) -> None:
        await event()
        nursery.cancel_scope.cancel()

    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(connections.serve, application(tokens), listener)
            for ending in (*endings, signals.__anext__):
                nursery.start_soon(stop_after, ending)
            announce()


async def _end_of_input() -> None:
    while await trio.to_thread.run_sync(os.read, sys.stdin.fileno(), 4096, abandon_on_cancel=True):
        pass
