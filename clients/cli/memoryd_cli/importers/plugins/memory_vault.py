"""The store of dsh-memory-vault, in schemas 1 to 6."""

from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.plugins import plugin_rows, plugin_settings
from memoryd_cli.importers.plugins.plugin_database import Database
from memoryd_cli.importers.plugins.plugin_rows import AGENT, Records, fitted, moment
from memoryd_cli.importers.source import Skipped, Source, stable_id
from memoryd_protocol.events import Role
from memoryd_protocol.memories import Kind
from memoryd_protocol.transfer import (
    Choice,
    EventRecord,
    GroupRecord,
    MemoryRecord,
    MessageRecord,
    SessionRecord,
)

PLUGIN = "dsh-memory-vault"
_NEWEST_SCHEMA = 6
_DESCRIPTION_CHARS = 500
# memoryd derives these from the origin.
_SYSTEM_TAGS = ("AI自动总结", "AI 生成", "人工输入")
_KINDS: dict[str, Kind] = {
    "summary": "episode",
    "fact": "fact",
    "preference": "preference",
    "decision": "decision",
    "task": "task",
}
_BUILT_IN: dict[str, Literal["knowledge", "conversations"]] = {
    "default_knowledge_group": "knowledge",
    "default_conversation_group": "conversations",
}


class _Meta(Struct):
    key: str
    value: str


class _Group(Struct, kw_only=True):
    id: str
    name: str
    created_at: float
    scope: str = "knowledge"
    description: str = ""
    tags: str = "[]"
    auto_summary: bool = False
    priority: int = 0


class _Entry(Struct, kw_only=True):
    id: str
    group_id: str
    content: str
    created_at: float
    updated_at: float = 0
    assigned: str = "group"
    title: str = ""
    kind: str = "note"
    source: str = "manual"
    session_id: str = ""
    tags: str = "[]"
    hidden: bool = False
    priority: int = 0
    base: bool = False


class _Said(Struct):
    session_id: str
    seq: int
    role: Role
    text: str
    time: float


class _OfSession(Struct):
    session_id: str


class _Summary(Struct):
    entry_id: str
    session_id: str
    from_seq: int
    to_seq: int


_SESSION_TABLES = ("sessions", "applications", "entry_applications")
_LAYOUT: dict[str, type[Struct]] = {
    "meta": _Meta,
    "groups": _Group,
    "entries": _Entry,
    "transcript": _Said,
    "summaries": _Summary,
    **dict.fromkeys(_SESSION_TABLES, _OfSession),
}


def from_database(database: Database, config: plugin_settings.Config) -> Source | None:
    if not {"meta", "groups", "entries"} <= database.tables:
        return None
    meta = {str(row.get("key")): str(row.get("value")) for row in database.rows("meta")}
    schema = meta.get("schema_version", "1")
    if not schema.isdecimal() or int(schema) > _NEWEST_SCHEMA:
        raise CommandError(
            f"{database.path} is a {PLUGIN} database of schema {schema}, and this memoryd reads up to "
            f"{_NEWEST_SCHEMA}. Upgrade memoryd."
        )
    database.check(_LAYOUT)
    reader = _Reader(database, meta)
    settings, untranslated = plugin_settings.of_vault(config, _limits(meta), reader.built_in_names())
    total = database.count("groups", "entries", "transcript", "sessions")
    what = f"a {PLUGIN} database"
    return Source(database.path, what, reader.records(), total, settings=settings, untranslated=untranslated)


def _limits(meta: dict[str, str]) -> dict[str, Any]:
    try:
        return msgspec.json.decode(meta.get("limits", "{}"), type=dict[str, Any])
    except msgspec.MsgspecError:
        return {"limits": meta["limits"]}


class _Reader:
    def __init__(self, database: Database, meta: dict[str, str]) -> None:
        self._database = database
        self._groups = {row.get("id"): row for row in database.rows("groups")}
        self._built_in = {
            meta[key]: which for key, which in _BUILT_IN.items() if meta.get(key) in self._groups
        }
        self._summaries = {row.get("entry_id"): row["row_number"] for row in database.rows("summaries")}

    def built_in_names(self) -> dict[str, str]:
        return {str(self._groups[id].get("name")): which.title() for id, which in self._built_in.items()}

    def records(self) -> Records:
        rows, each = self._database.rows, plugin_rows.each
        yield from each("groups", self._groups.values(), _Group, self._group)
        yield from each("transcript", rows("transcript", "ORDER BY session_id, seq"), _Said, _event)
        yield from each("entries", rows("entries"), _Entry, self._entry)
        # A session can have applied knowledge before it has a row of its own.
        tables = [table for table in _SESSION_TABLES if table in self._database.tables]
        if union := " UNION ".join(f"SELECT session_id FROM {table}" for table in tables):
            yield from each("sessions", self._database.select(union), _OfSession, self._session)

    def _name(self, id: object) -> str | None:
        """A built-in group answers to its English name, whatever it is called here."""
        if which := self._built_in.get(str(id)):
            return which.title()
        return plugin_rows.name(str(self._groups.get(id, {}).get("name", "")).strip()) or None

    def _ancestors(self, id: str) -> list[str]:
        ids: list[Any] = [id]
        while (parent := self._groups[ids[0]].get("parent_id")) in self._groups and parent not in ids:
            ids.insert(0, parent)
        return [str(self._groups[each].get("name")) for each in ids[:-1]]

    def _group(self, row: _Group) -> Records:
        description, tags = row.description, plugin_rows.strings(row.tags)
        if ancestors := self._ancestors(row.id):
            description = f"[{' / '.join(ancestors)}] {description}".strip()
        built_in = self._built_in.get(row.id)
        record = GroupRecord(
            name=plugin_rows.name(row.name),
            description=plugin_rows.cut(description, _DESCRIPTION_CHARS),
            tags=plugin_rows.fitting_tags(tags),
            priority=_priority(row.priority),
            prioritised_by="person" if row.priority > 0 else None,
            auto_summary=row.auto_summary,
            # The built-in groups take every harness's writes, which must not change scope.
            scope="session" if row.scope == "conversation" and not built_in else None,
            built_in=built_in,
        )
        yield record
        if (record.name, record.description, record.tags) != (row.name, description, tags):
            in_full = MemoryRecord(
                id=stable_id(PLUGIN, row.id),
                title=row.name,
                text=description.strip() or row.name,
                tags=tags,
                scope="global",
                kind="knowledge",
                group=self._name(row.id),
                origin=plugin_rows.origin(reason="what did not fit on its group"),
                created_at=moment(row.created_at),
                refined=True,
            )
            yield from fitted(in_full)

    def _entry(self, row: _Entry) -> Records:
        # "manual" proves nothing: until schema 5 the model's writes were labelled so too.
        typed = row.source == "panel"
        origin = plugin_rows.origin(row.session_id, row.source)
        chosen = {"scope": row.assigned == "manual", "pin": row.base, "priority": row.priority > 0}
        kind = _KINDS.get(row.kind, "note")
        record = MemoryRecord(
            id=stable_id(PLUGIN, row.id),
            text=row.content,
            title=row.title,
            tags=[tag for tag in plugin_rows.strings(row.tags) if tag not in _SYSTEM_TAGS],
            # The plugin found even a conversation's entries from every session.
            scope="global",
            kind=kind,
            level="session" if kind == "episode" else None,
            group=self._name(row.group_id),
            importance=4 if kind == "preference" else 3,
            priority=_priority(row.priority),
            pin="base" if row.base else None,
            hidden=row.hidden,
            confirmed=typed,
            origin=replace(origin, by="person") if typed else origin,
            deliberate={name: "person" if typed else "agent" for name, is_set in chosen.items() if is_set},
            sources=self._summarised_by(row.id),
            created_at=moment(row.created_at),
            updated_at=moment(row.updated_at or row.created_at),
            refined=True,
        )
        return fitted(record)

    def _summarised_by(self, entry: str) -> list[str]:
        rows, covered = self._database.rows, "WHERE session_id = ? AND seq BETWEEN ? AND ? ORDER BY seq"
        return [
            _message_id(said["session_id"], said["seq"])
            for summary in rows("summaries", "WHERE rowid = ?", self._summaries.get(entry))
            for said in rows("transcript", covered, *map(summary.get, ("session_id", "from_seq", "to_seq")))
        ]

    def _session(self, session: _OfSession) -> Records:
        own, groups, entries = (
            list(self._database.rows(table, "WHERE session_id = ? ORDER BY rowid", session.session_id))
            for table in _SESSION_TABLES
        )
        row = own[0] if own else {}
        names = [name for each in groups if (name := self._name(each.get("group_id")))]
        ids = [
            stable_id(PLUGIN, entry["id"])
            for each in entries
            for entry in self._database.rows("entries", "WHERE id = ?", each.get("entry_id"))
        ]
        bound = self._name(row.get("group_id"))
        orphans = len(groups) - len(names) + len(entries) - len(ids) + bool(row.get("group_id") and not bound)
        yield from [Skipped("a binding or application of something that the plugin had deleted")] * orphans
        applied = Choice(groups=names, ids=ids) if names or ids or row.get("apply_explicit") else None
        if bound or applied:
            yield SessionRecord(id=session.session_id, agent=AGENT, bound=bound, applied=applied)


def _event(row: _Said) -> Records:
    # As summarised, whatever the plugin's watermark, so that old conversations cost no tokens.
    message = MessageRecord(
        id=_message_id(row.session_id, row.seq), role=row.role, text=row.text, summarised=True
    )
    yield EventRecord(
        session=row.session_id, seq=row.seq, at=moment(row.time), agent=AGENT, messages=[message]
    )


def _message_id(session: str, seq: int) -> str:
    return stable_id(PLUGIN, "message", session, seq)


def _priority(value: int) -> int:
    return min(100, max(0, value))
