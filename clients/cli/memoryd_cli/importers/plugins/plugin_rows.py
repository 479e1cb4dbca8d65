"""What the plugins' importers share: checking one row, and fitting its content within memoryd's limits."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from memoryd_cli.importers.source import Skipped, stable_id
from memoryd_protocol.common import MAX_TEXT_CHARS
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import Origin
from memoryd_protocol.transfer import MemoryRecord, Record

AGENT = "dsh"
_NAME_CHARS, _TAG_CHARS, _MOST_TAGS = 200, 64, 32

Records = Iterator[Record | Skipped]
_Row = TypeVar("_Row")


def parse(row: object, shape: type[_Row]) -> _Row:
    if isinstance(row, str):
        # Not msgspec's parser, which refuses half an emoji where a plugin cut a text.
        row = json.loads(json.dumps(json.loads(row), ensure_ascii=False).encode(errors="replace"))
    return msgspec.convert(row, shape, strict=False)


def each(
    table: str, rows: Iterable[Any], shape: type[_Row], make: Callable[[_Row], Iterable[Record | Skipped]]
) -> Records:
    """A row that is not of that shape, or makes no valid record, is skipped whole."""
    for row in rows:
        try:
            made = list(make(parse(row, shape)))
        except (msgspec.MsgspecError, MemorydError, ValueError) as error:
            made = [Skipped(f"a bad row in {table}: {error}")]
        yield from made


def moment(milliseconds: float) -> datetime:
    try:
        return datetime.fromtimestamp(milliseconds / 1000, UTC)
    except (OverflowError, OSError, ValueError):
        raise ValueError("a time is out of range") from None


def origin(session: str | None = None, reason: str | None = None, *, turn: int | None = None) -> Origin:
    return Origin(by="import", agent=AGENT, session=session or None, turn=turn, reason=reason)


def strings(text: str) -> list[str]:
    """A JSON list in a column. Like the plugins, it reads a broken one as empty."""
    try:
        return [item for item in msgspec.json.decode(text, type=list[Any]) if isinstance(item, str)]
    except msgspec.MsgspecError:
        return []


def cut(text: str, most: int = _NAME_CHARS) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def name(text: str) -> str:
    """Two long keys or group names that begin alike stay apart."""
    return text if len(text) <= _NAME_CHARS else cut(text, _NAME_CHARS - 16) + stable_id(text)


def fitting_tags(tags: Sequence[str]) -> list[str]:
    return [cut(tag, _TAG_CHARS) for tag in tags[:_MOST_TAGS]]


def fitted(record: MemoryRecord) -> Iterator[MemoryRecord]:
    """A label that must be cut goes into the text in full, and a text that is too long becomes several."""
    title, key, tags = cut(record.title), record.key and name(record.key), fitting_tags(record.tags)
    paragraphs = [record.text]
    if title != record.title and record.title not in record.text:
        paragraphs.insert(0, record.title)
    if key != record.key:
        paragraphs.append(f"Key: {record.key}")
    if left_out := [tag for tag in record.tags if tag not in tags]:
        paragraphs.append(f"Tags: {', '.join(left_out)}")
    first, *rest = pieces("\n\n".join(paragraphs))
    record = replace(record, text=first, title=title, key=key, tags=tags)
    yield record
    for number, text in enumerate(rest, 2):
        heading = f"{cut(title, _NAME_CHARS - 20)} ({number}/{len(rest) + 1})".strip()
        own: dict[str, Any] = {"key": None, "history": [], "sources": [record.id]}
        yield replace(record, id=stable_id(record.id, number), text=text, title=heading, **own)


def pieces(text: str) -> list[str]:
    """Each ends at a paragraph, a line, a sentence or a word, if one is in its second half."""
    found, start = [], 0
    while len(text) - start > MAX_TEXT_CHARS:
        limit = start + MAX_TEXT_CHARS
        breaks = (text.rfind(mark, limit - MAX_TEXT_CHARS // 2, limit) for mark in ("\n\n", "\n", "。", " "))
        end = next((at + 1 for at in breaks if at >= 0), limit)
        found.append(text[start:end])
        start = end
    return [piece for piece in (*found, text[start:]) if piece.strip()]
