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

_DRAIN_SECONDS = 2


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    async def app_for_fickle_peers(scope: Scope, receive: Receive, send: Send) -> None:
        unread = True

        async def receive_noting_end() -> Message:
            nonlocal unread
            unread = (message := await receive()).get("more_body", False)
            return message

        async def send_if_possible(message: Message) -> None:
            # A peer that is still writing when the connection closes never reads why it was refused.
            with trio.move_on_after(_DRAIN_SECONDS):
                while unread and message["type"] == "http.response.start" and message["status"] >= 400:
                    await receive_noting_end()
            # Hypercorn raises if the peer has left or broken the protocol, and nobody needs to hear of that.
            with contextlib.suppress(Exception):
                await send(message)

        await app(scope, receive_noting_end, send_if_possible)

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
