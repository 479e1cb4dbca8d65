"""What several checks need, gathered once, so that a frozen daemon is waited for only once."""

import contextlib
import os

from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import process
from memoryd_client import Client
from memoryd_protocol import methods
from memoryd_protocol.common import Params
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import saved_settings
from memoryd_protocol.local.home import Home
from memoryd_protocol.models import ModelInfo
from memoryd_protocol.status import Status
from memoryd_protocol.sync import SyncStatus

# Above the two seconds that the daemon gives an actor, so that it can name a slow one itself.
ANSWER_SECONDS = 3


class Patient:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.directory = _directory()
        self.settings, self.settings_problem = saved_settings.in_force(home)
        self.pid: int | None = None
        self.status: Status | None = None
        # Why there is no status.
        self.error: MemorydError | None = None
        self.models: list[ModelInfo] = []
        self.sync: SyncStatus | None = None
        # The checks of the daemon and of permissions meet these again, and name them.
        with contextlib.suppress(OSError, CommandError):
            self.pid = process.daemon_pid(home)
        try:
            with Client(home.root, timeout=ANSWER_SECONDS) as client:
                self.status = client.request(methods.STATUS, Params(cwd=self.directory))
                self.models = client.request(methods.MODEL_LIST, Params()).models
                with contextlib.suppress(MemorydError):
                    self.sync = client.request(methods.SYNC_STATUS, Params())
        except MemorydError as error:
            self.error = error


def _directory() -> str | None:
    """Lets the daemon check this project's settings file."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None
