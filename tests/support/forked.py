"""The real daemon in a process of its own, forked from one that has imported it: that saves most of its start."""

import contextlib
import multiprocessing
import os
import time

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["memoryd.main", "memoryd_cli.commands.serve"])


class ForkedServe:
    """As much of a `Popen` of `memoryd serve` as tests use."""

    def __init__(self, environment, log_file):
        self._process = _CONTEXT.Process(target=_serve, args=(environment, str(log_file)))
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


def _serve(environment, log_file):
    from memoryd_cli.commands.serve import serve

    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    log = os.open(log_file, os.O_WRONLY | os.O_APPEND)
    for descriptor in (1, 2):
        os.dup2(log, descriptor)
    serve()
