"""The running daemon's version, against this installation's."""

import re

from memoryd_cli.lifecycle import autostart, process
from memoryd_client import Client
from memoryd_protocol import __version__
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local.home import Home


def is_older(version: str, than: str = __version__) -> bool:
    return _order(version) < _order(than)


def outdated_daemon(home: Home) -> str | None:
    """The version of a running daemon that is older than this installation."""
    try:
        with Client(home.root) as client:
            version = str(client.call("status")["version"])
    except MemorydError:
        return None
    return version if is_older(version) else None


def replace_daemon(home: Home) -> None:
    """The old one drains first, and clients spool meanwhile, so no turn is lost."""
    process.stop(home)
    autostart.start(home)


def _order(version: str) -> tuple[list[int], bool, list[int]]:
    release = re.split(r"\.?[^\d.]", version)[0]
    suffix = version.removeprefix(release)
    is_final = not re.match(r"\.?(a|b|rc|dev)", suffix)
    return _numbers(release), is_final, _numbers(suffix)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
