"""Giving orders to a service manager. Standard library only."""

import subprocess
from typing import NamedTuple

from memoryd_cli.errors import CommandError

REINSTALL = "Run `memoryd service install`."
# Above systemd's default of 90 s for a start, so that its verdict comes first.
_SECONDS = 100


class ManagerError(CommandError):
    """The manager's program is missing, reaches no manager, or reports a failure."""


class Trouble(NamedTuple):
    text: str
    fix: str


def run(*command: str) -> None:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=False
        )
    except FileNotFoundError:
        raise ManagerError(f"There is no `{command[0]}` on this machine.") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ManagerError(f"`{' '.join(command)}` failed: {error}") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip() or f"exit code {done.returncode}"
        raise ManagerError(f"`{' '.join(command)}` failed: {complaint}")


def succeeds(*command: str) -> bool:
    try:
        run(*command)
    except ManagerError:
        return False
    return True
