"""The zone in which times are shown. It is the daemon's, which filters by it, and not this shell's."""

import contextlib
import functools
from zoneinfo import ZoneInfo

from memoryd_client import Client
from memoryd_protocol import methods
from memoryd_protocol.common import Params
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import saved_settings
from memoryd_protocol.local.home import Home


@functools.cache
def in_force() -> ZoneInfo | None:
    """None stands for the system's. It starts no daemon."""
    home = Home()
    if (name := saved_settings.in_force(home)[0].timezone) != "auto":
        return ZoneInfo(name)
    with contextlib.suppress(MemorydError), Client(home.root) as client:
        if resolved := client.request(methods.CLOCK_GET, Params()).timezone:
            return ZoneInfo(resolved)
    return None
