"""An interactive program in a tmux server of its own."""

import subprocess
import tempfile
import time
from pathlib import Path

from support.daemon import eventually


class Terminal:
    def __init__(self, command, cwd, env):
        self._folder, self._env = tempfile.TemporaryDirectory(), env
        self._tmux("-f", "/dev/null", "new-session", "-d", "-x", "170", "-y", "60", "-c", cwd, *command)

    def screen(self):
        return self._tmux("capture-pane", "-p", "-S", "-200")

    def wait_for(self, text):
        try:
            eventually(lambda: text in self.screen(), 60)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in:\n{self.screen()}") from None

    def enter(self, text, until):
        self._tmux("send-keys", "-l", text)
        self.wait_for(text)

        def is_taken():
            # An Enter that follows the text at once is taken for part of a paste.
            self._tmux("send-keys", "Enter")
            time.sleep(0.3)
            return until()

        eventually(is_taken, 30)

    def close(self):
        self._tmux("kill-server")
        self._folder.cleanup()

    def _tmux(self, *arguments):
        socket = Path(self._folder.name, "tmux")
        return subprocess.check_output(["tmux", "-u", "-S", socket, *arguments], env=self._env, text=True)
