"""Calling a daemon that may have to be started first, from a server that outlives it."""

from typing import Any

import trio

from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart
from memoryd_client import AsyncClient, OfflineError


async def call(client: AsyncClient, method: str, params: dict[str, Any]) -> Any:
    try:
        await trio.to_thread.run_sync(autostart.ensure, client.home, abandon_on_cancel=True)
    except (CommandError, OSError) as error:
        raise OfflineError("offline", str(error)) from error
    return await client.call(method, **params)
