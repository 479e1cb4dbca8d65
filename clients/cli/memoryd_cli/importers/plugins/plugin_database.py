"""Reading a plugin's SQLite file without touching it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from memoryd_cli.errors import CommandError

_MAGIC = b"SQLite format 3\0"
_PARTS = ("", "-wal", "-journal")
_TRIES = 5


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


class Database:
    """A private copy, since even a read-only connection to a WAL database writes files beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # The connection outlives the copy's name, so a killed import leaves no copy behind.
        with tempfile.TemporaryDirectory(prefix="memoryd-import-") as folder:
            copy = _copy(path.resolve(), Path(folder) / "copy")
            size = copy.stat().st_size
            self._connection = sqlite3.connect(copy)
            self._connection.text_factory = lambda raw: raw.decode(errors="replace")
            # This folds the WAL into the copy.
            self.column("PRAGMA journal_mode = DELETE")
            if size % self.column("PRAGMA page_size")[0]:
                raise self._damaged("it ends within a page")
            self.tables = set(self.column("SELECT name FROM sqlite_master WHERE type = 'table'"))

    def select(self, sql: str, *values: object) -> Iterator[dict[str, Any]]:
        """Rows without their NULLs, so that those read like a column which an older layout lacks."""
        try:
            cursor = self._connection.execute(sql, values)
            for row in cursor:
                cells = zip(cursor.description, row, strict=True)
                yield {column[0]: value for column, value in cells if value is not None}
        except sqlite3.DatabaseError as error:
            raise self._damaged(str(error)) from None

    def column(self, sql: str, *values: object) -> list[Any]:
        return [value for row in self.select(sql, *values) for value in row.values()]

    def rows(self, table: str, clauses: str = "", *values: object) -> Iterator[dict[str, Any]]:
        """None from a table that an older layout lacks."""
        if table in self.tables:
            yield from self.select(f"SELECT rowid AS row_number, * FROM {table} {clauses}", *values)

    def columns(self, table: str) -> set[str]:
        return set(self.column("SELECT name FROM pragma_table_info(?)", table))

    def count(self, *tables: str) -> int:
        return sum(self.column(f"SELECT count(*) FROM {each}")[0] for each in self.tables & set(tables))

    def check(self, layout: Mapping[str, type[Struct]]) -> None:
        """Before anything is sent. Search indexes are not read, so damage to them does not matter."""
        for table in sorted(self.tables & layout.keys()):
            needed = {field.encode_name for field in structs.fields(layout[table]) if field.required}
            if missing := sorted(needed - self.columns(table)):
                raise CommandError(
                    f"{self.path} has a layout that memoryd does not know: the table {table} lacks "
                    f"{', '.join(missing)}. If a newer plugin wrote it, upgrade memoryd."
                )
            # A value of the wrong type costs only its row.
            for finding in self.column(f"PRAGMA quick_check({table})"):
                if finding != "ok" and " value in " not in finding:
                    raise self._damaged(f"the table {table} cannot be read")

    def _damaged(self, how: str) -> CommandError:
        return CommandError(f"{self.path} is damaged or cut short: {how}.")


def _copy(path: Path, copy: Path) -> Path:
    """A plugin that is running may write meanwhile, and the files must be of one moment."""
    for _ in range(_TRIES):
        before = _stamps(path)
        try:
            for part in _PARTS:
                Path(f"{copy}{part}").unlink(missing_ok=True)
                if part in before:
                    shutil.copyfile(f"{path}{part}", f"{copy}{part}")
            if _stamps(path) == before:
                return copy
        except FileNotFoundError:
            continue
    raise CommandError(f"{path} keeps changing while it is read. Close dsh and try again.")


def _stamps(path: Path) -> dict[str, tuple[int, int]]:
    found = {part: file.stat() for part in _PARTS if (file := Path(f"{path}{part}")).exists()}
    return {part: (stat.st_size, stat.st_mtime_ns) for part, stat in found.items()}
