"""HTTP on a listening socket. Hypercorn's own `serve` ends altogether when one connection fails."""

import contextlib
import socket
from typing import Any, cast

import trio
from hypercorn import Config
from hypercorn.app_wrappers import ASGIWrapper
from hypercorn.trio.tcp_server import TCPServer
from hypercorn.trio.worker_context import WorkerContext
from starlette.types import ASGIApp, Message, Receive, Scope, Send


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    async def app_for_fickle_peers(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_if_possible(message: Message) -> None:
            # Hypercorn raises if the peer has left or broken the protocol, and nobody needs to hear of that.
            with contextlib.suppress(Exception):
                await send(message)

        await app(scope, receive, send_if_possible)

    wrapped, config, context = ASGIWrapper(cast(Any, app_for_fickle_peers)), Config(), WorkerContext(None)
    config.include_server_header = False

    async def converse(stream: trio.SocketStream) -> None:
        with contextlib.suppress(Exception):
            async with trio.open_nursery() as nursery:
                nursery.start_soon(_close_when_cancelled, stream)
                await TCPServer(wrapped, config, context, cast(Any, {}), cast(Any, stream)).run()
                nursery.cancel_scope.cancel()

    await trio.serve_listeners(converse, [trio.SocketListener(trio.socket.from_stdlib_socket(listener))])


async def _close_when_cancelled(stream: trio.SocketStream) -> None:
    """Hypercorn shields its writes, so a paused download would hold up the exit."""
    with stream.socket:
        await trio.sleep_forever()
