"""The pause, which is a file of the home, so that it holds with the daemon down."""

from datetime import UTC, datetime
from typing import Annotated

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from memoryd_cli.panel import bodies, replies
from memoryd_protocol import codec
from memoryd_protocol.local import switch
from memoryd_protocol.local.home import Home


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    # None: until it is ended. 0 ends it.
    seconds: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None


async def pause(request: Request) -> Response:
    if request.method == "POST":
        switch.pause(Home(), codec.convert(await bodies.json(request), _Asked).seconds)
    end = switch.pause_end(Home())
    until = datetime.fromtimestamp(end / 1_000, UTC) if end and end != switch.UNTIL_RESUMED else None
    return replies.result({"paused": end is not None, "until": until})
