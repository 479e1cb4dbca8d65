"""The MCP reference memory server's graph. It has no ids, times or projects."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from memoryd_cli.importers import logs
from memoryd_cli.importers.source import Skipped, Source, stable_id
from memoryd_protocol.transfer import MemoryRecord


class _Entity(msgspec.Struct, tag="entity", rename="camel"):
    name: str
    entity_type: str = ""
    observations: list[str] = []


class _Relation(msgspec.Struct, tag="relation", rename="camel"):
    subject: str = msgspec.field(name="from")
    to: str
    relation_type: str


_LINE: Any = _Entity | _Relation


def recognise(path: Path) -> Source | None:
    # Older releases call it memory.json, though it holds lines.
    if not path.is_file() or path.suffix.lower() not in (".json", ".jsonl"):
        return None
    if next(logs.entries(path), {}).get("type") not in ("entity", "relation"):
        return None
    return Source(path, "an MCP memory server's file", _records(path))


def _records(path: Path) -> Iterator[MemoryRecord | Skipped]:
    for entry in logs.entries(path):
        try:
            line = msgspec.convert(entry, _LINE)
        except msgspec.ValidationError:
            yield logs.DAMAGED
            continue
        if isinstance(line, _Relation):
            yield _memory(line.subject, f"{line.subject} {line.relation_type} {line.to}", "relation")
            continue
        # An observation seldom names its subject, and two subjects may share one.
        for observation in [*filter(str.strip, line.observations)] or [line.entity_type]:
            yield _memory(line.name, f"{line.name}: {observation}", line.entity_type)


def _memory(name: str, text: str, tag: str) -> MemoryRecord:
    return MemoryRecord(
        id=stable_id("mcp-memory", text),
        title=name[:200],
        text=text,
        tags=[tag[:64]],
        kind="fact",
        scope="global",
        group="MCP memory",
    )
