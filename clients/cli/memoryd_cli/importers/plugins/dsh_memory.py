"""The store of dsh-memory: `memory.db` or a backup of it, and the identity files beside it."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec import Struct

from memoryd_cli.importers.plugins import plugin_rows
from memoryd_cli.importers.plugins.plugin_database import Database
from memoryd_cli.importers.plugins.plugin_rows import Records, fitted, moment
from memoryd_cli.importers.source import Skipped, Source, lines, stable_id
from memoryd_protocol.drafts import DraftState
from memoryd_protocol.memories import Epistemic, Kind
from memoryd_protocol.transfer import DraftRecord, MemoryRecord, PastChange

PLUGIN, FILE_NAME = "dsh-memory", "memory.db"
_IDENTITY_FILES = {"soul.md": "soul", "user.md": "user"}
_NO_TOPIC = "general"
_KINDS: dict[str, Kind] = {
    "preference": "preference",
    "env": "env",
    "lesson": "lesson",
    "decision": "decision",
}
_EPISTEMICS: dict[str, Epistemic] = {"inferred": "inferred", "subjective": "subjective"}
_SIGNALS = {"find_rootcause": "root_cause", "decision_made": "decision"}
_SETTLED: dict[str, DraftState] = {"promoted": "promoted", "discarded": "discarded", "dropped": "discarded"}
# What stands in place of a session's id when a background job wrote the row.
_JOBS = ("l2-refine", "lesson-promote")


class _Memory(Struct, kw_only=True):
    id: str
    layer: str
    content: str
    created: float
    kind: str = "general"
    tier: int = 1
    topic: str = _NO_TOPIC
    importance: float = 3
    epistemic: str = "observed"
    updated: float = 0
    last_accessed: float = 0
    archived: bool = False
    archived_at: float = 0
    window_freq: int = 0
    window_start: float = 0
    session_id: str = ""


class _Summary(Struct, kw_only=True):
    ts: float
    summary: str
    session_id: str = ""
    tools_used: str = "[]"
    topic: str = _NO_TOPIC


class _Episode(_Summary, kw_only=True):
    id: str
    created: float = 0
    archived: bool = False
    archived_at: float = 0


class _DeletedEpisode(_Summary, kw_only=True):
    episode_id: str
    reason: str | None = None


class _Deleted(Struct, kw_only=True):
    ts: float
    memory_id: str
    content: str
    topic: str = _NO_TOPIC
    importance: float = 3
    reason: str | None = None


class _Correction(Struct, kw_only=True):
    memory_id: str
    corrected_at: float
    old_content: str = ""


class _Lesson(Struct, kw_only=True):
    id: int
    memory_id: str
    drafted_at: float
    old_content: str = ""
    new_content: str = ""
    lesson: str = ""
    status: str = "draft"
    draft_count: int = 1


class _Draft(Struct, kw_only=True):
    id: int
    ts: float
    signal: str
    draft: str
    session_id: str = ""
    turn: int | None = None
    source_text: str = ""
    reason: str | None = None
    status: str = "pending"


class _Pass(Struct):
    decisions: str = "[]"


_ROWS: dict[str, type[Struct]] = {
    "memories": _Memory,
    "episodes": _Episode,
    "forget_deleted": _Deleted,
    "forget_deleted_episodes": _DeletedEpisode,
    "lesson_drafts": _Lesson,
    "memory_drafts": _Draft,
}


def from_database(database: Database) -> Source | None:
    # It has no version stamp, and memoryd's own database has a table of the same name.
    if not ({"memories", "episodes"} <= database.tables and "layer" in database.columns("memories")):
        return None
    database.check(_ROWS | {"failure_memories": _Correction, "forget_runs": _Pass})
    path = database.path
    # Beside a downloaded backup, a user.md could be anything.
    beside = [path.with_name(name) for name in _IDENTITY_FILES] if path.name.startswith(FILE_NAME) else []
    records, total = _Reader(database).records(), database.count(*_ROWS)
    return Source(path, f"a {PLUGIN} database", records, total, identity=_identity(beside))


def from_identity_file(path: Path) -> Source | None:
    if path.name not in _IDENTITY_FILES or not path.with_name(FILE_NAME).exists():
        return None
    return Source(path, f"a {PLUGIN} identity file", iter(()), identity=_identity([path]))


def _identity(paths: list[Path]) -> dict[str, str]:
    return {_IDENTITY_FILES[path.name]: "".join(lines(path)) for path in paths if path.is_file()}


class _Reader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._taken = set[str]()
        self._cooled = {
            decision.removeprefix("archive:")
            for row in database.rows("forget_runs")
            for decision in plugin_rows.strings(str(row.get("decisions")))
            if decision.startswith("archive:")
        }
        # Row numbers only, since the table has no index to find a memory's by.
        self._corrections = defaultdict[object, list[int]](list)
        for row in database.rows("failure_memories", "ORDER BY corrected_at, rowid"):
            if row.get("old_content") and isinstance(row.get("corrected_at"), int | float):
                self._corrections[row.get("memory_id")].append(row["row_number"])

    def records(self) -> Records:
        rows, each = self._database.rows, plugin_rows.each
        yield from each("memories", rows("memories"), _Memory, self._memory)
        yield from each("episodes", rows("episodes"), _Episode, self._episode)
        yield from each("lesson_drafts", rows("lesson_drafts"), _Lesson, self._lesson)
        yield from each("memory_drafts", rows("memory_drafts"), _Draft, _draft)
        last_first = "ORDER BY ts DESC, rowid DESC"
        yield from each("forget_deleted", rows("forget_deleted", last_first), _Deleted, self._deleted)
        table = "forget_deleted_episodes"
        yield from each(table, rows(table, last_first), _DeletedEpisode, self._deleted_episode)
        for numbers in self._corrections.values():
            yield from [Skipped("a correction of a memory that the plugin no longer has")] * len(numbers)

    def _memory(self, row: _Memory) -> Records:
        kind, about_user = _KINDS.get(row.kind, "note"), row.layer == "user"
        earns_pin = about_user or (kind in ("preference", "env") and row.importance >= 4)
        is_job = row.session_id in _JOBS
        record = MemoryRecord(
            id=self._take("memory", row.id),
            text=row.content,
            scope="global",
            kind=kind,
            group=_group(row.topic) or _NO_TOPIC,
            about_user=about_user,
            importance=_importance(row.importance),
            pin="core" if row.tier == 0 else None,
            # The plugin's own rule would not have put it there, so the writer asked for it.
            deliberate={"pin": "agent"} if row.tier == 0 and not earns_pin else {},
            epistemic=_EPISTEMICS.get(row.epistemic, "observed"),
            origin=plugin_rows.origin(reason=row.session_id)
            if is_job
            else plugin_rows.origin(row.session_id),
            created_at=moment(row.created),
            updated_at=moment(row.updated or row.created),
            used_at=moment(row.last_accessed) if row.last_accessed else None,
            recalls=max(0, row.window_freq),
            window_start=moment(row.window_start) if row.window_start else None,
            history=self._history(row.id),
            refined=True,
            **_archiving(row, "cold" if row.id in self._cooled else "forgotten"),
        )
        return fitted(record)

    def _episode(self, row: _Episode) -> Records:
        return _summary(
            row,
            id=self._take("episode", row.id),
            origin=plugin_rows.origin(row.session_id),
            created_at=moment(row.created or row.ts),
            **_archiving(row, "cold"),
        )

    def _deleted(self, row: _Deleted) -> Records:
        record = MemoryRecord(
            id=self._take("memory", row.memory_id, row.ts),
            text=row.content,
            scope="global",
            group=_group(row.topic) or _NO_TOPIC,
            importance=_importance(row.importance),
            origin=plugin_rows.origin(reason=row.reason),
            created_at=moment(row.ts),
            deleted_at=moment(row.ts),
            history=self._history(row.memory_id),
        )
        return fitted(record)

    def _deleted_episode(self, row: _DeletedEpisode) -> Records:
        return _summary(
            row,
            id=self._take("episode", row.episode_id, row.ts),
            origin=plugin_rows.origin(row.session_id, row.reason),
            deleted_at=moment(row.ts),
        )

    def _lesson(self, row: _Lesson) -> Records:
        memory = stable_id(PLUGIN, "memory", row.memory_id)
        can_be_judged = memory in self._taken and row.old_content
        yield from _drafts(
            stable_id(PLUGIN, "lesson", row.id, row.memory_id),
            row.lesson or " → ".join(filter(None, (row.old_content, row.new_content))),
            row.old_content,
            signal="lesson",
            at=moment(row.drafted_at),
            state=_SETTLED.get(row.status, "awaiting" if can_be_judged else "pending"),
            about=[memory] if memory in self._taken else [],
            count=max(1, row.draft_count),
        )

    def _take(self, sort: str, id: str, deleted_at: float | None = None) -> str:
        """The plugin's ids are hashes of content, so one that was deleted may have come back."""
        if (ours := stable_id(PLUGIN, sort, id)) in self._taken:
            return stable_id(ours, deleted_at)
        self._taken.add(ours)
        return ours

    def _history(self, id: str) -> list[PastChange]:
        return [
            PastChange(at=moment(row["corrected_at"]), before={"text": str(row["old_content"])})
            for number in self._corrections.pop(id, ())
            for row in self._database.rows("failure_memories", "WHERE rowid = ?", number)
        ]


def _summary(row: _Summary, **fields: Any) -> Records:
    record = MemoryRecord(
        text=row.summary,
        scope="global",
        kind="episode",
        level="session",
        group=_group(row.topic),
        tags=[f"tool:{tool}" for tool in dict.fromkeys(plugin_rows.strings(row.tools_used))],
        at=moment(row.ts),
        refined=True,
        **fields,
    )
    return fitted(record)


def _draft(row: _Draft) -> Records:
    return _drafts(
        stable_id(PLUGIN, "draft", row.id, row.session_id, row.ts),
        row.draft,
        row.source_text,
        # Never "remember": the plugin's patterns also match mere stress, and those drafts reach every prompt.
        signal=_SIGNALS.get(row.signal, "emphasis"),
        at=moment(row.ts),
        state=_SETTLED.get(row.status, "pending"),
        session=row.session_id or None,
        turn=row.turn,
        reason=row.reason,
    )


def _drafts(id: str, text: str, original: str, **fields: Any) -> Records:
    if not text.strip():
        raise ValueError("text: must not be empty")
    # An original is a quote: of a memory whose history has it whole, or of at most 240 characters.
    quote = next(iter(plugin_rows.pieces(original)), None)
    for number, piece in enumerate(plugin_rows.pieces(text)):
        own = stable_id(id, number) if number else id
        yield DraftRecord(id=own, text=piece, original=quote, everywhere=True, **fields)


def _archiving(row: _Memory | _Episode, reason: str) -> dict[str, Any]:
    if not row.archived:
        return {}
    at = moment(row.archived_at) if row.archived_at else None
    return {"state": "archived", "archived_at": at, "archive_reason": reason}


def _group(topic: str) -> str | None:
    return None if topic.strip() in ("", _NO_TOPIC) else plugin_rows.name(topic)


def _importance(value: float) -> int:
    return round(min(5, max(1, value)))
