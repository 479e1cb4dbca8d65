"""One daemon to a home.

The lock that decides is on the home folder itself, so that it outlasts a deleted `run/`. A second one, on the
file with the pid, tells clients that the number is a living daemon's.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import time

import trio

from memoryd_protocol.local.home import Home, open_privately

# `memoryd stop` and a starting client test a lock by taking it for an instant.
_TRIES = 10
_LOOK_SECONDS = 1.0
# The next version inherits the lock, so that no client starts a daemon in between. Later ones must read this too.
_VARIABLE = "MEMORYD_LOCK_FD"


class Claim:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._folder = int(os.environ.pop(_VARIABLE, 0)) or os.open(home.root, os.O_RDONLY)
        os.set_inheritable(self._folder, False)
        self._pid_file: int | None = None

    def take(self) -> bool:
        """False if another daemon has the home."""
        for _ in range(_TRIES):
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(self._folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._state_pid()
                return True
            time.sleep(0.02)
        return False

    async def keep(self) -> None:
        """Puts a deleted pid file back. Returns once the home itself is gone, and so is free for another daemon."""
        while _is_at(self._folder, self._home.root):
            if self._pid_file is None or not _is_at(self._pid_file, self._home.lock):
                with contextlib.suppress(OSError):
                    self._home.run.mkdir(exist_ok=True)
                    self._state_pid()
            await trio.sleep(_LOOK_SECONDS)

    def hand_over(self) -> dict[str, str]:
        """The variables for the program that this process is about to become."""
        os.set_inheritable(self._folder, True)
        return {_VARIABLE: str(self._folder)}

    def _state_pid(self) -> None:
        if self._pid_file is not None:
            os.close(self._pid_file)
            self._pid_file = None
        with open(self._home.lock, "a", opener=open_privately) as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            file.truncate(0)
            print(os.getpid(), file=file, flush=True)
            self._pid_file = os.dup(file.fileno())


def _is_at(descriptor: int, path: os.PathLike[str]) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        # It cannot be seen just now, which does not mean that it is gone.
        return True
