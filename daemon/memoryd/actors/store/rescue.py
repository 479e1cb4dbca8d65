"""What `memoryd restore FILE` runs in place of a daemon, when the database is too damaged or too new for one."""

from __future__ import annotations

import fcntl
from datetime import UTC, datetime
from pathlib import Path

from memoryd.storage.backups import checking, rescuing
from memoryd.storage.db import database
from memoryd.storage.forgetting import secrets
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local.home import Home, open_privately

is_needed = rescuing.is_needed


def examine(home: Home) -> None:
    """For `memoryd doctor`."""
    database.examine(home.database)


def count_secrets(home: Home) -> int:
    """For `memoryd doctor`."""
    with database.looked_at(home.database) as db:
        return secrets.count(db)


def check(home: Home, source: Path) -> None:
    with checking.opened(home, source):
        pass


def rescue(home: Home, source: Path) -> Path:
    with open(home.lock, "a", opener=open_privately) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MemorydError("conflict", "a daemon has started meanwhile; try again") from None
        # It names the last daemon, which nobody may signal on our account.
        lock.truncate(0)
        return rescuing.rescue(home, source, datetime.now(UTC))
