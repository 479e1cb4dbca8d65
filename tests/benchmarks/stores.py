"""Scratch homes, and daemons on large stores."""

import hashlib
import inspect
import os
import shutil
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from benchmarks import corpus
from memoryd.storage.db import database
from memoryd.storage.tables import index
from memoryd_protocol.common import MAX_BATCH
from support.daemon import Daemon

# In tenths of the store. Each is doubled, so that every kind is in both languages.
KINDS = [kind for kind in ["note"] + ["decision"] * 4 + ["lesson"] * 3 + ["fact"] * 2 for _ in range(2)]
IDLE_DAYS = 100


@contextmanager
def scratch_home():
    """Within it, nothing in this process or its children can find the user's own homes."""
    with tempfile.TemporaryDirectory(prefix="md-") as folder, patch.dict(os.environ):
        for name in list(os.environ):
            if name.startswith(("MEMORYD_", "DSH_", "XDG_", "NOTIFY_SOCKET", "WATCHDOG_", "PYTHONDONTWRITE")):
                del os.environ[name]
        home = Path(folder, "home")
        home.mkdir(mode=0o700)
        os.environ.update(
            HOME=folder, DSH_HOME=f"{folder}/dsh", MEMORYD_HOME=str(home), MEMORYD_AUTOSTART="0"
        )
        yield home


@contextmanager
def daemon_with(count, fill=None):
    """A daemon on its own copy of a store of `count` memories. Forgetting starts switched off."""
    with _daemon(_built(count, fill or _fill)) as daemon:
        yield daemon


@contextmanager
def _daemon(store=None):
    with scratch_home() as home, closing(Daemon(home)) as daemon:
        daemon.home.config.write_text("[forget]\nenabled = false\n")
        if store:
            shutil.copy(store, daemon.home.database)
            # Or the daemon's first commit would pay for flushing the copy.
            with daemon.home.database.open("rb") as copy:
                os.fsync(copy)
        yield daemon.start()


def _built(count, fill):
    recipe = [
        *database.migrations(),
        index.VERSION,
        Path(__file__).read_text(),
        inspect.getsource(fill),
        Path(corpus.__file__).read_text(),
    ]
    key = hashlib.sha256("\0".join(recipe).encode()).hexdigest()[:16]
    cached = Path(tempfile.gettempdir(), f"memoryd-benchmarks-{os.getuid()}", f"{count}-{key}.db")
    if not cached.exists():
        cached.parent.mkdir(mode=0o700, exist_ok=True)
        with _daemon() as daemon:
            fill(daemon.client, count)
            # A clean stop folds the WAL into the file.
            assert daemon.stop() == 0
            shutil.move(daemon.home.database, cached.with_suffix(".partial")).rename(cached)
    return cached


def _fill(client, count):
    at = (datetime.now(UTC) - timedelta(days=IDLE_DAYS)).isoformat()
    memories = (
        {"text": text, "kind": kind, "at": at}
        for text, kind in zip(corpus.texts(), cycle(KINDS), strict=False)
    )
    # Counted by the daemon, which merges the few texts that differ only in form.
    while missing := count - client.call("status")["counts"]["memories"]:
        client.call("memory.write_many", memories=list(islice(memories, min(missing, MAX_BATCH))), by="agent")
