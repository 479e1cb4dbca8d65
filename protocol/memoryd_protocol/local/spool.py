"""The spool: a folder of events that the daemon has not committed yet. As light as `home`.

A turn that has only begun waits in `spool/open/`, under a name of its publisher's choosing. The publisher
completes it and releases it into the spool; if the publisher never does, the daemon does (`open_turns`).

Publishers keep the spool's bound without listing it each time. Each adds a byte to the tally for every block that
it spools, so the tally's length is never less than the blocks in use; only when that reaches the bound are the
files counted, and the tally set to the truth. `clients/dsh/spool.js` does the same.
"""

from __future__ import annotations

import contextlib
import os
import time

from memoryd_protocol.local.home import REJECTED, RUN, SPOOL, create_folders, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_protocol.local.home import StrPath

SUFFIX = ".event"
# Published on `events.sock` after spooling, so that the daemon sweeps now and not in a few seconds.
WAKE = b"spool.wake {}"
BLOCK_BYTES = 16 * 1024
MAX_BLOCKS = 65_536
# The daemon reads a file whole, so a publisher cuts a larger event.
MAX_FILE_BYTES = 64 * 1024 * 1024
FULL = "the spool is full of events that wait for the daemon or were set aside"
_OPEN = f"{SPOOL}/open"
_TALLY = f"{RUN}/spool.tally"


def put(home: StrPath, message: bytes) -> None:
    """Keep a `<topic> <JSON>` message on disk. Raises `OSError` if it cannot, or if the spool is full."""
    create_folders(home)
    _write(home, _new_path(home), message)


def waiting(home: StrPath) -> list[str]:
    """The spooled files, oldest first."""
    return _files(os.path.join(home, SPOOL))


def is_full(home: StrPath) -> bool:
    return _blocks_in_use(home) >= MAX_BLOCKS


def hold(home: StrPath, name: str, message: bytes) -> None:
    create_folders(home, _OPEN)
    _write(home, os.path.join(home, _OPEN, name), message)


def held(home: StrPath, name: str) -> bytes | None:
    with contextlib.suppress(FileNotFoundError), open(os.path.join(home, _OPEN, name), "rb") as file:
        return file.read()
    return None


def release(home: StrPath, name: str) -> None:
    """Does nothing if nothing is held under that name."""
    with contextlib.suppress(FileNotFoundError):
        os.rename(os.path.join(home, _OPEN, name), _new_path(home))


def drop(home: StrPath, name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(os.path.join(home, _OPEN, name))


def open_files(home: StrPath) -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        return _files(os.path.join(home, _OPEN))
    return []


def _write(home: StrPath, path: str, message: bytes) -> None:
    if len(message) > MAX_FILE_BYTES:
        # Too slow an import for every hook.
        from memoryd_protocol.cutting import fitted_message

        message = fitted_message(message)
    _reserve(home, len(message))
    write_atomically(path, message)


def _reserve(home: StrPath, size: int) -> None:
    tally = os.open(os.path.join(home, _TALLY), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        if not 0 < os.fstat(tally).st_size < MAX_BLOCKS:
            os.ftruncate(tally, used := _blocks_in_use(home))
            if used >= MAX_BLOCKS:
                raise OSError(f"{FULL}; see `memoryd status`")
        os.write(tally, bytes(_blocks(size)))
    finally:
        os.close(tally)


def _blocks_in_use(home: StrPath) -> int:
    used = 0
    for folder in (SPOOL, _OPEN, REJECTED):
        with contextlib.suppress(OSError):
            for path in _files(os.path.join(home, folder)):
                with contextlib.suppress(FileNotFoundError):
                    used += _blocks(os.stat(path).st_size)
    return used


def _blocks(size: int) -> int:
    return size // BLOCK_BYTES + 1


def _new_path(home: StrPath) -> str:
    return os.path.join(home, SPOOL, f"{time.time_ns():020d}-{os.urandom(6).hex()}{SUFFIX}")


def _files(folder: str) -> list[str]:
    """A name that starts with a dot is still being written."""
    with os.scandir(folder) as entries:
        return sorted(entry.path for entry in entries if entry.is_file() and not entry.name.startswith("."))
