"""A Markdown file changes between imports. What left it is archived; what was done to the rest here stands."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from memoryd_cli.connection import call
from memoryd_cli.importers.source import Skipped
from memoryd_protocol import methods
from memoryd_protocol.local.agent_files import TAG
from memoryd_protocol.memories import Memory
from memoryd_protocol.transfer import MemoryRecord, ProjectRecord, Record

_PAGE = 1_000


class Earlier:
    """What earlier imports brought from the files at a path."""

    def __init__(self, path: Path) -> None:
        self._active: set[str] = set()
        self._archived: set[str] = set()
        self._deleted: dict[str, datetime] = {}
        self._described: set[str] = set()
        self._files: dict[str, Path] = {}
        # From its own folder, since nothing else sees into an isolated project.
        asking = {"cwd": str(path if path.is_dir() else path.parent), "scope": "all", "limit": _PAGE}
        every = {"sources": ["memories"], "tags": [TAG], "include_archived": True, "include_hidden": True}
        for offset in count(0, _PAGE):
            hits = call(methods.RECALL, **asking, **every, offset=offset).hits
            for hit in hits:
                (self._active if hit.state == "active" else self._archived).add(hit.id)
                file = Path(hit.origin.reason or "")
                if hit.state == "active" and hit.origin.by == "import" and file.is_relative_to(path):
                    self._files[hit.id] = file
            if len(hits) < _PAGE:
                break
        for offset in count(0, _PAGE):
            snapshots = call(methods.MEMORY_LIST_DELETED, **asking, offset=offset).snapshots
            self._deleted |= {each.memory.id: each.memory.at for each in snapshots}
            if len(snapshots) < _PAGE:
                break

    def has_lost_a_file(self) -> bool:
        return not all(map(Path.exists, self._files.values()))

    def meet(self, record: MemoryRecord) -> Iterator[Record | Skipped]:
        """Saving a file renews the time of all its pieces, which would outdate every change made to them here."""
        if record.id in self._active:
            yield Skipped("memory: it is already here")
        elif record.id in self._archived:
            memory = call(methods.MEMORY_GET, id=record.id)
            if memory.archive_reason == "superseded" and not memory.superseded_by:
                yield from self._changed(memory, state="active", archive_reason=None)
            else:
                yield Skipped("memory: it was archived here")
        else:
            yield replace(record, at=self._deleted.get(record.id, record.at))

    def retire(self, read: list[Path], kept: set[str]) -> Iterator[Record | Skipped]:
        """A file that this import passes over, as in a hidden folder, keeps its memories while it exists."""
        files = set(read)
        for id, file in self._files.items():
            if id in kept or (file not in files and file.exists()):
                continue
            changes = call(methods.MEMORY_HISTORY, id=id).revisions
            if len({each.after.text for each in changes if each.after}) > 1:
                yield Skipped("memory: it has left its file, but stays since it was reworded here")
                continue
            memory = call(methods.MEMORY_GET, id=id)
            yield from self._changed(memory, state="archived", archive_reason="superseded")

    def _changed(self, memory: Memory, **changes: Any) -> Iterator[Record]:
        """As a record, so that the change is part of the run and is undone with it."""
        if memory.project and memory.project not in self._described:
            self._described.add(memory.project)
            yield ProjectRecord(id=memory.project, name="")
        fields = {
            name: value for name, value in asdict(memory).items() if name in MemoryRecord.__struct_fields__
        }
        # The later copy wins, and a file's time may lie ahead of the clock.
        later = max(datetime.now(UTC), memory.updated_at + timedelta(milliseconds=1))
        yield replace(MemoryRecord(**fields), updated_at=later, **changes)
