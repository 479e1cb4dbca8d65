"""Calling the daemon as a person who stands in the current directory."""

import functools
import os

from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart
from memoryd_client import Client, OfflineError
from memoryd_protocol import codec
from memoryd_protocol.local import obstacles
from memoryd_protocol.local.home import Home
from memoryd_protocol.methods import Method, P, R

# A person would rather wait out a busy moment than type the command again.
_TIMEOUT_SECONDS = 30


def call(method: Method[P, R], /, **fields: object) -> R:
    """Fields that are None are left out."""
    return call_with(method, {name: value for name, value in fields.items() if value is not None})


def call_with(method: Method[P, R], fields: dict[str, object]) -> R:
    # Checked first, so that a mistake does not start a daemon.
    params = codec.convert({"cwd": current_directory()} | fields, method.params)
    return _client().request(method, params)


def current_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise CommandError("The current directory no longer exists. Change to one that does.") from None


@functools.cache
def _client() -> Client:
    home = Home()
    autostart.ensure(home)
    client = Client(home.root)
    client.timeout = _TIMEOUT_SECONDS
    return client


def explain_silence(error: OfflineError) -> str:
    home = Home()
    if obstacle := obstacles.too_long(home):
        return f"The daemon cannot start: {obstacle}."
    if error.type == "timeout":
        return (
            f"{error}; a change may still go through. "
            f"See {autostart.log_location(home)}, or run `memoryd stop` and `memoryd start`."
        )
    return f"No daemon answers for {home.root}. Start it with `memoryd start`."
