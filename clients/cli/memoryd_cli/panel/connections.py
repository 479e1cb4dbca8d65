"""HTTP on a listening socket. Uvicorn speaks it on a thread of its own, and the routes run in trio.

Hypercorn would need no thread, but its `serve` ends altogether at one malformed request to upgrade.
"""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from math import inf
from typing import Any

import trio
import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_DRAIN_SECONDS = 2


async def serve(app: ASGIApp, listener: socket.socket) -> None:
    token = trio.lowlevel.current_trio_token()
    arrived, requests = trio.open_memory_channel[tuple[Scope, Receive, Send, Future[None]]](inf)

    def in_trio(function: Callable[..., object], *arguments: object) -> None:
        with contextlib.suppress(trio.RunFinishedError):
            token.run_sync_soon(function, *arguments)

    async def hand_over(scope: Scope, receive: Receive, send: Send) -> None:
        loop, answered = asyncio.get_running_loop(), Future[None]()

        def from_trio(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
            async def call(*arguments: object) -> Any:
                future, done = asyncio.run_coroutine_threadsafe(function(*arguments), loop), trio.Event()
                future.add_done_callback(lambda _: in_trio(done.set))
                try:
                    await done.wait()
                finally:
                    future.cancel()
                return future.result()

            return call

        in_trio(arrived.send_nowait, (scope, from_trio(receive), from_trio(send), answered))
        await asyncio.wrap_future(answered)

    config = uvicorn.Config(
        hand_over,
        ws="none",
        lifespan="off",
        log_level="error",
        access_log=False,
        proxy_headers=False,
        server_header=False,
    )
    # It ends with the process, so that a paused download cannot hold up the exit.
    threading.Thread(target=uvicorn.Server(config).run, args=([listener],), daemon=True).start()
    async with trio.open_nursery() as nursery:
        async for request in requests:
            nursery.start_soon(_answer, app, *request)


async def _answer(app: ASGIApp, scope: Scope, receive: Receive, send: Send, answered: Future[None]) -> None:
    unread = True

    async def receive_noting_end() -> Message:
        nonlocal unread
        unread = (message := await receive()).get("more_body", False)
        return message

    async def send_when_heard(message: Message) -> None:
        # A peer that is still writing when the connection closes never reads why it was refused.
        with trio.move_on_after(_DRAIN_SECONDS):
            while unread and message["type"] == "http.response.start" and message["status"] >= 400:
                await receive_noting_end()
        await send(message)

    try:
        await app(scope, receive_noting_end, send_when_heard)
    except Exception as error:
        # Uvicorn logs it, and closes that connection.
        answered.set_exception(error)
    else:
        answered.set_result(None)
