"""The store of dsh-agent-memory: one JSON file, or a table in dsh's SQLite backend."""

import contextlib
import os
import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import ijson
import msgspec
from msgspec import Struct

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.plugins import plugin_rows
from memoryd_cli.importers.plugins.plugin_database import Database
from memoryd_cli.importers.plugins.plugin_rows import Records
from memoryd_cli.importers.source import Source, lines, stable_id, without_half_characters
from memoryd_cli.terminal import zone
from memoryd_protocol.memories import ArchiveReason, Kind
from memoryd_protocol.transfer import MemoryRecord, Moment, ProjectRecord

PLUGIN = "dsh-agent-memory"
_WHAT = f"a {PLUGIN} store"
_UNIT, _VERSION, _TABLE = "agent_memory", 1, "u_agent_memory_entries"
_KINDS: dict[str, Kind] = {
    "fact": "fact",
    "knowledge": "knowledge",
    "episodic": "episode",
    "summary": "episode",
}
_NAMES_THE_UNIT = re.compile(rb'"unit"\s*:\s*\{[^{}]*"name"\s*:\s*"agent_memory"')
_ENDS_BYTES = 1_000


class _Pair(Struct):
    value: str


class _Provenance(Struct, rename="camel"):
    session_id: str | None = None
    seq: int | None = None
    reason: str | None = None


class _Links(Struct, kw_only=True, rename="camel"):
    archive_ref: list[str] | None = None


class _Entry(_Links, kw_only=True, rename="camel"):
    id: str
    kind: Literal["fact", "knowledge", "episodic", "summary"]
    body: str
    scope: str
    created_at: Moment
    updated_at: Moment | None = None
    accessed_at: Moment | None = None
    key: str | None = None
    title: str | None = None
    tags: list[str] | None = None
    level: Literal["day", "week", "month", "year"] | None = None
    bucket: str | None = None
    archived: bool = False
    source: _Provenance | None = None


def is_json_store(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_ENDS_BYTES)
        # A tool that sorts keys puts the unit last.
        file.seek(max(0, path.stat().st_size - _ENDS_BYTES))
        ends = start + file.read()
    # Without NULs, so that UTF-16 is recognised and then refused for what it is.
    ends = ends.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return ends.startswith(b"{") and bool(_NAMES_THE_UNIT.search(ends))


def from_json(path: Path) -> Source:
    _check_version(path, dict(_members(path, "unit")).get("version"))
    return _source(path, lambda: (entry for _, entry in _members(path, "tables.entries")))


def from_database(database: Database) -> Source | None:
    if _TABLE not in database.tables:
        return None
    database.check({_TABLE: _Pair})
    for unit in database.rows("units"):
        if unit.get("name") == _UNIT:
            _check_version(database.path, unit.get("version"))
    return _source(database.path, lambda: (row.get("value") for row in database.rows(_TABLE)))


def _check_version(path: Path, version: object) -> None:
    if str(version) != str(_VERSION):
        raise CommandError(
            f"{path} is {_WHAT} of version {version}, and this memoryd reads {_VERSION}. Upgrade memoryd."
        )


def _members(path: Path, prefix: str) -> Iterator[tuple[str, Any]]:
    """It reads to the file's end, whatever the prefix."""
    try:
        yield from ijson.kvitems(ijson.from_iter(_mended(path)), prefix, use_float=True)
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CommandError(f"{path} is damaged or cut short: {cause}.") from None


def _mended(path: Path) -> Iterator[bytes]:
    return (without_half_characters(line).encode() for line in lines(path))


def _source(path: Path, entries: Callable[[], Iterator[Any]]) -> Source:
    # Only a summary's list tells an entry that was rolled up from one that was forgotten.
    rolled_up, total = set[str](), 0
    for row in entries():
        total += 1
        # A bad row is reported when its turn comes.
        with contextlib.suppress(msgspec.MsgspecError, ValueError):
            rolled_up.update(plugin_rows.parse(row, _Links).archive_ref or ())
    projects = set[str]()

    def convert(entry: _Entry) -> Records:
        memories = list(
            plugin_rows.fitted(_memory(entry, "rolled_up" if entry.id in rolled_up else "forgotten"))
        )
        if (project := memories[0].project) and project not in projects:
            projects.add(project)
            yield ProjectRecord(id=project, name=PureWindowsPath(entry.scope).name or entry.scope)
        yield from memories

    return Source(path, _WHAT, plugin_rows.each("entries", entries(), _Entry, convert), total=total)


def _memory(entry: _Entry, why_archived: ArchiveReason) -> MemoryRecord:
    source = entry.source or _Provenance()
    is_global, is_here = entry.scope == "global", os.path.isabs(entry.scope)
    return MemoryRecord(
        id=stable_id(PLUGIN, entry.id),
        text=entry.body,
        title=entry.title or "",
        tags=entry.tags or (),
        kind=_KINDS[entry.kind],
        level=entry.level,
        bucket=entry.bucket or None,
        key=entry.key or None,
        scope="global" if is_global else "project",
        cwd=entry.scope if is_here else None,
        # A Windows directory is nothing here, but its entries still belong together.
        project=None if is_global or is_here else stable_id(PLUGIN, "project", entry.scope),
        state="archived" if entry.archived else "active",
        archive_reason=why_archived if entry.archived else None,
        origin=plugin_rows.origin(source.session_id, source.reason, turn=source.seq),
        sources=[stable_id(PLUGIN, id) for id in entry.archive_ref or ()],
        at=_within_period(entry) or entry.created_at,
        created_at=entry.created_at,
        updated_at=entry.updated_at,
        used_at=entry.accessed_at,
        refined=True,
    )


def _within_period(entry: _Entry) -> datetime | None:
    """A summary is made after its period, sometimes long after. Noon is on the same day in nearby zones."""
    if not (entry.level and entry.bucket):
        return None
    first_day = entry.bucket + {"day": "", "week": "-1", "month": "-01", "year": "-01-01"}[entry.level]
    return datetime.combine(date.fromisoformat(first_day), time(12), zone.in_force()).astimezone()
