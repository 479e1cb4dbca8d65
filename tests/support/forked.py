"""The real `memoryd` in a process of its own, forked from one that has imported it: that saves most of its start."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path


@cache
def _context():
    from multiprocessing import forkserver
    from unittest.mock import patch

    context = multiprocessing.get_context("forkserver")
    # pytest, because each child runs the script that started the tests again, up to its `main`.
    context.set_forkserver_preload(["pytest", "support.preloaded", __name__])
    # The server is not given this process's `sys.path`.
    with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[1])):
        forkserver.ensure_running()
    return context


class Forked:
    """As much of a `Popen` as tests use. The streams are paths, and output is appended."""

    def __init__(self, command, *, env, stdout, stderr, stdin=os.devnull, cwd=None):
        streams = [os.fspath(path) for path in (stdin, stdout, stderr)]
        how = ([*map(os.fsdecode, command)], env, os.fspath(cwd or os.getcwd()), streams)
        self._process = _context().Process(target=_become, args=how)
        self._process.start()
        self.pid = self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, seconds):
        self._process.join(seconds)
        assert self.poll() is not None, "it did not end"
        return self.poll()

    def send_signal(self, signum):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, signum)


def run(command, *, input, cwd, env):
    """Like `subprocess.run` with the output captured."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in ("in", "out", "err"))
        stdin.write_bytes(input)
        process = Forked(command, env=env, cwd=cwd, stdin=stdin, stdout=stdout, stderr=stderr)
        try:
            code = process.wait(170)
        finally:
            process.send_signal(signal.SIGKILL)
        return subprocess.CompletedProcess(command, code, stdout.read_bytes(), stderr.read_bytes())


def _become(command, env, cwd, streams):
    # The server keeps quiet about a module that it failed to import.
    assert "support.preloaded" in sys.modules
    from memoryd_cli.main import main

    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    os.chdir(cwd)
    appending = os.O_WRONLY | os.O_APPEND | os.O_CREAT
    for number, (path, flags) in enumerate(zip(streams, (os.O_RDONLY, appending, appending), strict=True)):
        if (opened := os.open(path, flags, 0o600)) != number:
            os.dup2(opened, number)
            os.close(opened)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = command
    main()
