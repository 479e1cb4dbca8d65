"""The spool: a folder of events that the daemon has not committed yet. Standard library only."""

from __future__ import annotations

import os
import time
from pathlib import Path

from memoryd_protocol.home import Home, write_atomically

SUFFIX = ".event"
# Published on `events.sock` after spooling, so that the daemon sweeps now and not in a few seconds.
WAKE = b"spool.wake {}"


def put(home: Home, message: bytes) -> Path:
    """Keep a `<topic> <JSON>` message on disk. Raises `OSError` if it cannot."""
    home.create()
    path = home.spool / f"{time.time_ns():020d}-{os.urandom(6).hex()}{SUFFIX}"
    write_atomically(path, message)
    return path


def waiting(home: Home) -> list[Path]:
    """The spooled files, oldest first. A name that starts with a dot is still being written."""
    with os.scandir(home.spool) as entries:
        names = [entry.name for entry in entries if entry.is_file() and not entry.name.startswith(".")]
    return [home.spool / name for name in sorted(names)]
