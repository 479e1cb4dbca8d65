"""A scratch machine whose clock can be moved on, with a daemon and the hooks that `setup` installs.

Each process is forked from this one and enters the real command, which saves Python's start.
"""

import json
import mmap
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
import traceback
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from memoryd import main as daemon_main
from memoryd_cli.hooks import link
from memoryd_cli.main import main as command
from memoryd_client import Client, OfflineError
from support.daemon import MEMORYD, eventually

import_module("support.preloaded")

HOOK_FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
# Longer than an actor waits for a burst of turns to end.
_QUIET_SECONDS = 0.08


class Machine:
    def __init__(self, root, at):
        self.root, self.home, self.store = root, root / "home", root / "store"
        self._env = {
            "PATH": os.defpath,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "HOME": str(self.home),
            "DSH_HOME": str(root / "dsh"),
            "MEMORYD_HOME": str(self.store),
            "MEMORYD_AUTOSTART": "0",
        }
        self._shift = mmap.mmap(-1, 8)
        self._set_clock(at)
        self._pid = None

    def __enter__(self):
        self.home.mkdir()
        try:
            self.start()
            for host in HOOK_FILES:
                self.run("setup", host, "--yes")
            self.hooks = {
                host: json.loads((self.home / file).read_text())["hooks"] for host, file in HOOK_FILES.items()
            }
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def now(self):
        return datetime.fromtimestamp(time.time() + self._shifted(), UTC)

    def wait_until(self, at):
        self._set_clock(max(at, self.now()))

    def repository(self, name):
        path = self.root / name
        if not path.exists():
            path.mkdir()
            for words in (
                ("init", "-qb", "main"),
                ("remote", "add", "origin", f"git@example.org:team/{name}"),
            ):
                subprocess.run([shutil.which("git"), *words], cwd=path, env=self._env, check=True)
        return path

    def start(self):
        self._pid = self._fork("daemon", ["serve"], self.root, "", {})
        self.client = Client(self.store, timeout=170)
        eventually(self._answers)

    def stop(self):
        if self._pid:
            self.client.close()
            os.kill(self._pid, signal.SIGTERM)
            os.waitpid(self._pid, 0)
            self._pid = None

    def run(self, *words, cwd=None, stdin="", **env):
        _, status = os.waitpid(self._fork("command", words, cwd or self.root, stdin, env), 0)
        out, err = ((self.root / f"command.{stream}").read_text() for stream in ("out", "err"))
        assert status == 0, out + err
        # A hook never fails, but it complains.
        assert words[0] != "hook" or not err, err
        return out

    def settle(self):
        """Waits until the daemon has taken in the spool and gone to sleep."""
        eventually(lambda: not self.client.call("status")["spooled"], 170)
        eventually(self._sleeps, 170)

    def _sleeps(self):
        def threads(file):
            return [path.read_text() for path in Path(f"/proc/{self._pid}/task").glob(f"*/{file}")]

        def worked():
            return sum(int(text.split()[0]) for text in threads("schedstat")) / 1e9

        try:
            before = worked()
            time.sleep(_QUIET_SECONDS)
            states = {text.rpartition(") ")[2][0] for text in threads("stat")}
            return states == {"S"} and abs(worked() - before) < 0.001
        except (FileNotFoundError, ProcessLookupError):
            return False

    def _answers(self):
        try:
            return self.client.call("status")
        except OfflineError:
            return None

    def _shifted(self):
        return struct.unpack("d", self._shift)[0]

    def _set_clock(self, at):
        self._shift[:] = struct.pack("d", at.timestamp() - time.time())

    def _fork(self, name, words, cwd, stdin, env):
        streams = [self.root / f"{name}.{stream}" for stream in ("in", "out", "err")]
        for path, text in zip(streams, (stdin, "", ""), strict=True):
            path.write_text(text)
        sys.stdout.flush()
        if pid := os.fork():
            return pid
        code = 1
        try:
            for number, path in enumerate(streams):
                os.dup2(os.open(path, os.O_RDWR), number)
            sys.stdin, sys.argv = open(0, closefd=False), [MEMORYD, *words]  # noqa: SIM115
            os.environ.clear()
            os.environ.update(self._env | env)
            time.tzset()
            os.chdir(cwd)
            (self._shift_daemon if name == "daemon" else self._shift_hook)()
            command()
            code = 0
        except SystemExit as ended:
            code = int(bool(ended.code))
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(code)

    def _shift_daemon(self):
        """The uptime moves too, so that the daemon takes it for a sleep and trusts the clock."""
        uptime, machine = daemon_main._uptime, self

        class Shifted(datetime):
            @classmethod
            def now(cls, tz=None):
                return machine.now()

        patch.object(daemon_main, "datetime", Shifted).start()
        patch.object(daemon_main, "_uptime", lambda: uptime() + self._shifted() + 1e9).start()

    def _shift_hook(self):
        real, shift = time.time, self._shifted()
        time.time, time.time_ns = lambda: real() + shift, lambda: int((real() + shift) * 1e9)
        # A busy machine must not change what is told. The hooks' speed has its own benchmark.
        patch.object(link, "_DEADLINE_SECONDS", 60).start()
