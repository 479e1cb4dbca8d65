"""Which service manager this machine has, and what each must do. Standard library only."""

import os
import sys
from pathlib import Path
from typing import Protocol

from memoryd_cli.lifecycle import launch_agent, unit
from memoryd_cli.lifecycle.control import Trouble
from memoryd_protocol.local.home import Home


class Manager(Protocol):
    """An order that fails raises `ManagerError`."""

    # What the file is, what must be there to run it, and how a person gets that.
    KIND: str
    NEEDS: str
    HOW_TO_REACH: str

    def path(self) -> Path: ...
    def render(self, home: Home, command: tuple[str, ...]) -> str: ...
    def is_installed_for(self, home: Home) -> bool: ...
    def log_location(self, home: Home) -> str: ...
    def reach(self) -> None: ...
    def trouble(self) -> Trouble | None: ...
    def start(self, home: Home) -> None: ...
    def load(self, home: Home) -> None: ...
    def unload(self) -> None: ...


def current() -> Manager:
    """The one whose program comes first on the PATH, or else the system's usual one."""
    for folder in os.get_exec_path():
        if os.access(os.path.join(folder, "launchctl"), os.X_OK):
            return launch_agent
        if os.access(os.path.join(folder, "systemctl"), os.X_OK):
            return unit
    if sys.platform == "darwin":
        return launch_agent
    return unit
