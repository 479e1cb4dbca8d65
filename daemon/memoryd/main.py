"""The daemon's process: the lock on its home, signals and the exit code."""

from __future__ import annotations

import ctypes
import fcntl
import gc
import os
import signal
import sys
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TextIO

import trio

from memoryd import logs, systemd, upgrade
from memoryd.actors.draft_capture import DraftCapture
from memoryd.actors.gateway import Gateway
from memoryd.actors.heat_forget import HeatForget
from memoryd.actors.injector import Injector
from memoryd.actors.models import Models
from memoryd.actors.refine import Refine
from memoryd.actors.settings import SettingsActor
from memoryd.actors.store import Store
from memoryd.actors.summarizer import Summarizer
from memoryd.actors.time_sync import TimeSync
from memoryd.bus.actor import Actor, Surroundings, log
from memoryd.bus.supervisor import GaveUpError, supervise
from memoryd_protocol import __version__
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.home import Home

# Started in this order and stopped in reverse: each comes after those that it calls.
ACTORS: tuple[type[Actor], ...] = (
    SettingsActor,
    TimeSync,
    Store,
    Models,
    Injector,
    DraftCapture,
    HeatForget,
    Summarizer,
    Refine,
    Gateway,
)
ALREADY_RUNNING = 3
# `memoryd stop` and a starting client test the lock by taking it for an instant.
_LOCK_TRIES = 10
# The next version inherits the lock, so that no client starts a daemon in between. Later ones must read this too.
_LOCK_VARIABLE = "MEMORYD_LOCK_FD"
_M_ARENA_MAX = -8


def serve(home: Home, command: Sequence[str]) -> int:
    """Run until SIGTERM or SIGINT, and return the exit code. After an upgrade, become `command`."""
    logs.configure()
    os.umask(0o077)
    # The default of 5 ms would be added to every request while a database thread runs Python.
    sys.setswitchinterval(0.0005)
    _keep_memory_small()
    try:
        home.create()
        home.root.chmod(0o700)
        with open(int(os.environ.pop(_LOCK_VARIABLE, 0)) or home.lock, "a+") as lock:
            os.set_inheritable(lock.fileno(), False)
            if not _take(lock):
                log.error("cannot start", reason=f"memoryd is already running for {home.root}")
                return ALREADY_RUNNING
            if trio.run(_run, home):
                log.info("upgrading")
                os.set_inheritable(lock.fileno(), True)
                os.execve(command[0], [*command], os.environ | {_LOCK_VARIABLE: str(lock.fileno())})
    except Exception as error:
        cause = logs.first_cause(error)
        explained = isinstance(cause, MemorydError | OSError | GaveUpError)
        log.error("cannot run", **({"reason": str(cause)} if explained else logs.where_it_broke(cause)))
        return 1
    log.info("stopped")
    return 0


def _keep_memory_small() -> None:
    # Without this, each full collection would walk every imported module, in the middle of some request.
    gc.freeze()
    # glibc gives each thread an arena of its own, and each keeps what a large request once needed.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)


def _take(lock: TextIO) -> bool:
    for _ in range(_LOCK_TRIES):
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.02)
        else:
            lock.truncate(0)
            print(os.getpid(), file=lock, flush=True)
            return True
    return False


def _uptime() -> float:
    # Not `time.monotonic`, which stops during suspend on both systems, so that waking would look like a jump.
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    return time.clock_gettime(time.CLOCK_MONOTONIC)


async def _run(home: Home) -> bool:
    """True if it stopped for an upgrade alone."""
    stop, signalled = trio.Event(), trio.Event()
    surroundings = Surroundings(home, lambda: datetime.now(UTC), _uptime)

    async def stop_at_signal() -> None:
        await anext(signals)
        systemd.notify("STOPPING=1")
        signalled.set()
        stop.set()

    async def stop_at_upgrade() -> None:
        await upgrade.wait()
        stop.set()

    with trio.open_signal_receiver(signal.SIGTERM, signal.SIGINT, signal.SIGHUP) as signals:
        async with trio.open_nursery() as watching:
            async with trio.open_nursery() as serving:
                await serving.start(supervise, ACTORS, surroundings, stop)
                log.info("ready", version=__version__, home=str(home.root))
                systemd.notify("READY=1")
                watching.start_soon(stop_at_signal)
                watching.start_soon(stop_at_upgrade)
            watching.cancel_scope.cancel()
    return not signalled.is_set()
