"""The daemon's methods and notices, over HTTP."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import trio
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from memoryd_cli.lifecycle import reaching
from memoryd_cli.panel import bodies, replies
from memoryd_client import AsyncClient
from memoryd_protocol import codec, framing
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local.home import Home

# Longer than the gateway waits for an actor, so that the page gets the daemon's own verdict.
_CALL_SECONDS = 150
_REDIAL_SECONDS = 0.5


async def call(method: str, params: dict[str, Any]) -> Any:
    async with AsyncClient() as client:
        client.timeout = _CALL_SECONDS
        return await reaching.call(client, method, params)


async def rpc(request: Request) -> Response:
    envelope = await bodies.json(request)
    try:
        asked = codec.parse_request(envelope)
        return replies.result(await call(asked.method, asked.params), asked.id)
    except MemorydError as error:
        return replies.failure(error, id=codec.request_id(envelope))


async def events(request: Request) -> Response:
    return StreamingResponse(_events(), media_type="text/event-stream")


async def _events() -> AsyncIterator[bytes]:
    yield b"retry: 1000\n\n"
    while True:
        with contextlib.suppress(OSError), trio.socket.socket(trio.socket.AF_UNIX) as socket:
            await socket.connect(str(Home().notices_socket))
            await socket.send(framing.greeting(framing.SUB))
            deframer = framing.Deframer(framing.SUB)
            deframer.feed(await socket.recv(65_536))
            # Notices are not kept for anyone, so the page must now read everything again.
            yield _event("connected")
            while True:
                # Only the topic is passed on, so one of each will do for a burst.
                topics = {codec.decode_topic(each)[0] for each in iter(deframer.next_message, None)}
                if topics:
                    yield b"".join(map(_event, sorted(topics)))
                deframer.feed(await socket.recv(65_536))
        yield _event("disconnected")
        await trio.sleep(_REDIAL_SECONDS)


def _event(topic: str) -> bytes:
    return b"data: " + codec.dumps({"topic": topic}) + b"\n\n"
