"""The `backups/` folder. A backup's name says when and why it was made, so listing opens no file."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from memoryd_protocol.backups import Backup
from memoryd_protocol.local.home import Home, flush_to_disk

# Beside it, in the home: the start of the name of a folder that keeps a database which could not be backed up.
SET_ASIDE = "set-aside-"
_STAMP = "%Y-%m-%dT%H-%M-%SZ"
_NAME = re.compile(r"(.{19}Z)-([a-z]+)(-\d+)?\.db")
_PARTIAL = ".memoryd-partial-"


def listed(home: Home, now: datetime) -> list[Backup]:
    """Newest first. Those dated after `now` come last: they were made before the clock was set back."""
    found = []
    for path in home.backups.glob("[!.]*"):
        # One may be rotated away meanwhile.
        with contextlib.suppress(OSError):
            if path.is_file():
                found.append((_described(path), path.stat().st_mtime_ns))
    found.sort(key=lambda each: (each[0].at <= now, each[0].at, each[1]), reverse=True)
    return [backup for backup, _ in found]


def new_name(folder: Path, now: datetime, occasion: str) -> Path:
    stem = f"{now.astimezone(UTC):{_STAMP}}-{occasion}"
    paths = (folder / (f"{stem}-{n}.db" if n > 1 else f"{stem}.db") for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))


def rotate(home: Home, newest: Backup, keep: int) -> None:
    others = [
        each for each in listed(home, newest.at) if each.occasion == "daily" and each.path != newest.path
    ]
    for old in others[keep - 1 :]:
        Path(old.path).unlink(missing_ok=True)


@contextlib.contextmanager
def partial_file(folder: Path) -> Iterator[Path]:
    """Empty, private, and removed afterwards unless it was renamed."""
    descriptor, name = tempfile.mkstemp(prefix=_PARTIAL, dir=folder)
    os.close(descriptor)
    try:
        yield Path(name)
    finally:
        for suffix in ("", "-journal"):
            Path(name + suffix).unlink(missing_ok=True)


def remove_partial_files(home: Home) -> None:
    """Those that a crash left behind."""
    for path in home.backups.glob(f"{_PARTIAL}*"):
        with contextlib.suppress(OSError):
            path.unlink()


def publish(partial: Path, target: Path) -> None:
    """Never overwrites. The name is claimed first, because FAT and some network disks have no hard links."""
    target.touch(0o600, exist_ok=False)
    partial.replace(target)
    descriptor = os.open(target.parent, os.O_RDONLY)
    try:
        flush_to_disk(descriptor)
    finally:
        os.close(descriptor)


def _described(path: Path) -> Backup:
    status = path.stat()
    at, occasion = datetime.fromtimestamp(int(status.st_mtime), UTC), "manual"
    if named := _NAME.fullmatch(path.name):
        with contextlib.suppress(ValueError):
            at, occasion = datetime.strptime(named[1], _STAMP).replace(tzinfo=UTC), named[2]
    return Backup(path=str(path), at=at, bytes=status.st_size, occasion=occasion)
