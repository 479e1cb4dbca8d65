"""The log of a daemon that was started in the background. Standard library only."""

import contextlib
import io
import json
import os
import sys
from typing import TYPE_CHECKING, BinaryIO

from memoryd_protocol.local.home import Home, open_privately

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MAX_BYTES = 4 * 1024 * 1024
_STDOUT, _STDERR = 1, 2


def open_log(home: Home) -> BinaryIO:
    return open(home.log, "a+b", opener=open_privately)


def rotate_as_it_grows(home: Home) -> None:
    """If this process's stderr is the home's log, keep it bounded: a daemon may run for years."""
    with contextlib.suppress(OSError):
        if os.path.samestat(os.fstat(_STDERR), home.log.stat()):
            sys.stderr = io.TextIOWrapper(
                _RotatingStderr(home), encoding="utf-8", errors="backslashreplace", write_through=True
            )


def last_reason(home: Home, offset: int) -> str | None:
    """Why a daemon ended, from what it logged after `offset`."""
    with open_log(home) as log:
        rotated = os.fstat(log.fileno()).st_size < offset
        log.seek(0 if rotated else offset)
        lines = log.read().decode(errors="replace").strip().splitlines()
    if not lines:
        return None
    try:
        event = json.loads(lines[-1])
        return str(event.get("reason") or event["error"])
    except (ValueError, KeyError, AttributeError):
        # The interpreter's own last words, such as a failed import.
        return lines[-1]


class _RotatingStderr(io.FileIO):
    def __init__(self, home: Home) -> None:
        super().__init__(_STDERR, "a", closefd=False)
        self._home = home

    def write(self, data: "ReadableBuffer", /) -> int:
        status = os.fstat(_STDERR)
        if not status.st_nlink:
            # It was deleted.
            self._begin_afresh()
        elif status.st_size >= MAX_BYTES:
            with contextlib.suppress(FileNotFoundError):
                self._home.log.replace(f"{self._home.log}.1")
            self._begin_afresh()
        return super().write(data)

    def _begin_afresh(self) -> None:
        with open_log(self._home) as fresh:
            os.dup2(fresh.fileno(), _STDOUT)
            os.dup2(fresh.fileno(), _STDERR)
