"""Noticing that the package was upgraded underneath the running daemon."""

from __future__ import annotations

import os
import subprocess
import sys

import trio

import memoryd_protocol

_LOOK_SECONDS = 2.0
_RETRY_SECONDS = 30.0
_TRIAL = (sys.executable, "-P", "-c", "import memoryd.main")


def _installed() -> tuple[int, int] | None:
    """Of the file that holds the version. An installer writes it anew, even for the same number."""
    try:
        status = os.stat(memoryd_protocol.__file__)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


_RUNNING = _installed()


async def wait() -> None:
    """Until another installation is complete. While it is missing or does not load, this one serves on."""
    while True:
        before = _installed()
        await trio.sleep(_LOOK_SECONDS)
        if before not in (None, _RUNNING) and before == _installed():
            if await _loads():
                return
            await trio.sleep(_RETRY_SECONDS)


async def _loads() -> bool:
    try:
        await trio.run_process(_TRIAL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        return False
    return True
