"""Backups: one file with the database, the settings and the identity files."""

from __future__ import annotations

from datetime import datetime

from memoryd_protocol.common import Change, Directory, Result, check_directory, check_not_blank
from memoryd_protocol.status import Counts


class CreateBackup(Change, frozen=True):
    # Absolute, and not taken yet; or a folder, for a new name in it. Unstated: a new name in the home's `backups/`.
    path: Directory | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_directory(self.path, "path")


class Backup(Result, frozen=True, kw_only=True):
    path: str
    at: datetime
    bytes: int
    # "manual", "daily", or what it was taken before: "migration", "restore" or "reset".
    occasion: str


class Backups(Result, frozen=True, kw_only=True):
    backups: list[Backup]


class RestoreBackup(Change, frozen=True):
    path: Directory

    def __post_init__(self) -> None:
        super().__post_init__()
        check_not_blank("path", self.path)
        check_directory(self.path, "path")


class Replaced(Result, frozen=True, kw_only=True):
    # Of the store as it was.
    backup: Backup
    # Of the store as it is now.
    counts: Counts
