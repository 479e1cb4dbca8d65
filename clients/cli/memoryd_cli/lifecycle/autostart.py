"""Starting a missing daemon. Standard library only, so that a hook can afford it."""

import contextlib
import fcntl
import os
import subprocess
import time
from collections.abc import Iterator

from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import control, logfile, managers, process
from memoryd_protocol.local import obstacles
from memoryd_protocol.local.home import Home, open_privately
from memoryd_protocol.local.switch import may_autostart

_START_SECONDS = 60
_EXIT_ALREADY_RUNNING = 3
# These speak of the calling process, and the daemon outlives it to serve everyone.
_CALLERS_OWN = ("MEMORYD_OFF", "NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC")


def ensure(home: Home) -> None:
    """Before a call: start a missing daemon, unless the user has forbidden that."""
    if may_autostart():
        start(home)


def start(home: Home) -> bool:
    """Return once a daemon listens; True if this call started it."""
    if process.is_listening(home):
        return False
    deadline = time.monotonic() + _START_SECONDS
    if obstacle := obstacles.to_starting(home):
        raise CommandError(f"The daemon cannot start: {obstacle}.")
    with starters_turn(home):
        while not process.is_listening(home):
            # A daemon that holds the lock is either about to listen or about to leave.
            if not process.is_locked(home) and (_start_service(home) or _start_detached(home, deadline)):
                return True
            _pause(home, deadline)
    return False


@contextlib.contextmanager
def starters_turn(home: Home) -> Iterator[None]:
    """One starter at a time, so that a crowd of clients launches one interpreter."""
    home.create()
    with open(home.run / "start.lock", "a", opener=open_privately) as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        yield


def log_location(home: Home) -> str:
    manager = managers.current()
    return manager.log_location(home) if manager.is_installed_for(home) else str(home.log)


def _start_service(home: Home) -> bool:
    if not (manager := managers.current()).is_installed_for(home):
        return False
    # If the fault is the daemon's and not the manager's, the direct start meets it too and can name it.
    with contextlib.suppress(control.ManagerError):
        manager.start(home)
    return process.is_listening(home)


def _start_detached(home: Home, deadline: float) -> bool:
    """False if another daemon took the home first."""
    inherited = {name: value for name, value in os.environ.items() if name not in _CALLERS_OWN}
    with logfile.open_log(home) as log:
        offset = log.tell()
        daemon = subprocess.Popen(
            process.SERVE_COMMAND,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env=inherited | {"MEMORYD_HOME": str(home.root)},
            start_new_session=True,
        )
    while not process.is_listening(home):
        if (code := daemon.poll()) == _EXIT_ALREADY_RUNNING:
            return False
        if code is not None:
            reason = logfile.last_reason(home, offset) or f"it ended with code {code}"
            raise CommandError(f"The daemon could not start: {reason}\nIts log is {home.log}")
        _pause(home, deadline)
    return True


def _pause(home: Home, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise CommandError(
            f"The daemon is not listening after {_START_SECONDS} s. "
            f"See {log_location(home)}, or run `memoryd stop` and try again."
        )
    time.sleep(process.POLL_SECONDS)
