"""The spool: a folder of events that the daemon has not committed yet. As light as `home`.

A turn that has only begun waits in `spool/open/`, under a name of its publisher's choosing. The publisher
completes it and releases it into the spool; if the publisher never does, the daemon releases it as it is.
"""

from __future__ import annotations

import contextlib
import os
import time

from memoryd_protocol.home import SPOOL, create_folders, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_protocol.home import StrPath

SUFFIX = ".event"
# Published on `events.sock` after spooling, so that the daemon sweeps now and not in a few seconds.
WAKE = b"spool.wake {}"
_OPEN = f"{SPOOL}/open"


def put(home: StrPath, message: bytes) -> None:
    """Keep a `<topic> <JSON>` message on disk. Raises `OSError` if it cannot."""
    create_folders(home)
    write_atomically(_new_path(home), message)


def waiting(home: StrPath) -> list[str]:
    """The spooled files, oldest first."""
    return _files(os.path.join(home, SPOOL))


def hold(home: StrPath, name: str, message: bytes) -> None:
    create_folders(home, _OPEN)
    write_atomically(os.path.join(home, _OPEN, name), message)


def held(home: StrPath, name: str) -> bytes | None:
    with contextlib.suppress(FileNotFoundError), open(os.path.join(home, _OPEN, name), "rb") as file:
        return file.read()
    return None


def release(home: StrPath, name: str) -> None:
    """Does nothing if nothing is held under that name."""
    with contextlib.suppress(FileNotFoundError):
        os.rename(os.path.join(home, _OPEN, name), _new_path(home))


def release_older_than(home: StrPath, seconds: float) -> None:
    with contextlib.suppress(FileNotFoundError):
        for path in _files(os.path.join(home, _OPEN)):
            with contextlib.suppress(FileNotFoundError):
                if not seconds or time.time() - os.stat(path).st_mtime >= seconds:
                    release(home, os.path.basename(path))


def _new_path(home: StrPath) -> str:
    return os.path.join(home, SPOOL, f"{time.time_ns():020d}-{os.urandom(6).hex()}{SUFFIX}")


def _files(folder: str) -> list[str]:
    """A name that starts with a dot is still being written."""
    with os.scandir(folder) as entries:
        return sorted(entry.path for entry in entries if entry.is_file() and not entry.name.startswith("."))
