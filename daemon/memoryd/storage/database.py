"""Opening the file, and bringing it to the current format."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import resources
from pathlib import Path

import apsw

from memoryd_protocol.errors import MemorydError

Connection = apsw.Connection

# "memd": tells our file from any other SQLite file.
APPLICATION_ID = 0x6D656D64
_BUSY_MILLISECONDS = 5_000
_DAMAGED = "is damaged; it was left as it is. Move it away to start afresh, or put a backup in its place"
_TROUBLE: dict[type[Exception], str] = {
    apsw.FullError: "cannot grow: the disk is full",
    apsw.ReadOnlyError: "is read-only",
    apsw.CantOpenError: "cannot be opened; check its permissions",
    apsw.PermissionsError: "cannot be opened; check its permissions",
    apsw.IOError: "could not be read or written; check the disk",
    apsw.BusyError: "is locked by another program",
    apsw.CorruptError: _DAMAGED,
    apsw.NotADBError: _DAMAGED,
}


def migrations() -> list[str]:
    """The file's format version is the number of these that it has been through. Released ones never change."""
    folder = resources.files("memoryd.storage") / "migrations"
    return [file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name)]


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Trouble with the disk or the file is not a bug: it gets an error reply, and the daemon serves on."""
    try:
        yield
    except tuple(_TROUBLE) as error:
        raise MemorydError("storage", f"{path} {_TROUBLE[type(error)]}") from error


def open_writer(path: Path) -> Connection:
    with explained(path):
        db = apsw.Connection(str(path))
        try:
            db.set_busy_timeout(_BUSY_MILLISECONDS)
            scripts = migrations()
            check_format(db, path, len(scripts))
            # auto_vacuum only takes effect on a file with no tables yet.
            db.execute(
                "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;"
                "PRAGMA cache_size = -8000; PRAGMA journal_size_limit = 16000000"
            ).fetchall()
            migrate(db, scripts)
        except BaseException:
            db.close()
            raise
    return db


def open_reader(path: Path) -> Connection:
    with explained(path):
        db = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
        db.set_busy_timeout(_BUSY_MILLISECONDS)
    return db


def check_format(db: Connection, path: Path, newest: int) -> None:
    if db.pragma("application_id") != APPLICATION_ID and db.execute("SELECT count(*) FROM sqlite_schema").get:
        raise MemorydError("storage", f"{path} is not a memoryd database; it was left as it is. Move it away")
    if (version := db.pragma("user_version")) > newest:
        raise MemorydError(
            "storage", f"{path} has format {version}, and this memoryd reads up to {newest}. Upgrade memoryd"
        )


def migrate(db: Connection, scripts: Sequence[str]) -> None:
    for version in range(db.pragma("user_version"), len(scripts)):
        with db:
            db.execute(scripts[version]).fetchall()
            db.pragma("application_id", APPLICATION_ID)
            db.pragma("user_version", version + 1)
