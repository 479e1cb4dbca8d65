"""A real daemon in a process of its own, on a scratch home."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from memoryd_client import Client, OfflineError
from memoryd_protocol.local.home import Home
from support.forked import Forked

# The command of another installation, to be tested in place of this one's.
INSTALLED = os.environ.get("INSTALLED_COMMAND")
MEMORYD = INSTALLED or str(Path(sys.executable).with_name("memoryd"))


def eventually(check, seconds=30):
    """The first true value of `check`, for work that the daemon does in the background."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Daemon:
    def __init__(self, root, forked=False):
        self.forked = forked
        self.home = Home(root)
        self.log_file = self.home.root.with_suffix(".log")
        self.client = Client(root, timeout=60)
        self.process = None

    def start(self, **env):
        self.spawn(**env)
        eventually(self._answers)
        return self

    def spawn(self, **env):
        """`start`, without waiting for it to answer."""
        with self.log_file.open("ab") as log:
            environment = os.environ | {"MEMORYD_HOME": str(self.home.root)} | env
            if self.forked and not env:
                self.process = Forked(
                    [MEMORYD, "serve"], env=environment, stdout=self.log_file, stderr=self.log_file
                )
            else:
                self.process = subprocess.Popen([MEMORYD, "serve"], env=environment, stdout=log, stderr=log)

    def stop(self, signum=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(signum)
        self.process.send_signal(signal.SIGCONT)
        return self.process.wait(30)

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self):
        """By SIGKILL."""
        self.kill()
        self.start()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        self.client.close()
        if self.process:
            self.kill()

    def log(self):
        return [json.loads(line) for line in self.log_file.read_bytes().splitlines()]

    def files_holding(self, marker):
        files = [self.log_file, *self.home.root.rglob("*")]
        return [path for path in files if path.is_file() and marker.encode() in path.read_bytes()]

    def _answers(self):
        assert self.process.poll() is None, self.log_file.read_text()
        try:
            return self.client.call("status")
        except OfflineError:
            return None
