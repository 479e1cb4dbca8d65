"""The memories in a Markdown file, which are the same whether it is imported or followed."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memoryd_protocol import markdown_splitting
from memoryd_protocol.local.agent_files import TAG, Placing
from memoryd_protocol.markdown_splitting import NAME_CHARS, Piece
from memoryd_protocol.memories import Kind, Origin
from memoryd_protocol.transfer import MemoryRecord

_MOST_CUES = 64
_NOTE_KINDS: dict[str, Kind] = {"user": "preference", "feedback": "preference"}
_POINTER = re.compile(r"\[[^\]]*\]\(([^)]+\.md)\)[^\n]*")
_WORD = re.compile(r"[a-z0-9]+|\w")


def records(file: Path, text: str, placing: Placing) -> Iterator[MemoryRecord]:
    fields, body = markdown_splitting.front_matter(text)
    saved = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    note_type = _note_type(fields) if placing.is_note else ""
    tags = [TAG, *filter(None, [note_type[:64]]), *(f"loaded-by:{agent}" for agent in placing.loaded_by)]
    for piece in _without_repeats(_pieces(file, fields, body, placing.is_note)):
        cues = [*filter(None, (str(fields.get("description", "")), *piece.under))][:_MOST_CUES]
        yield MemoryRecord(
            id=piece_id(file, piece.title, piece.text),
            title=piece.title[:NAME_CHARS],
            text=piece.text,
            tags=tags,
            cues=[cue[:NAME_CHARS] for cue in cues],
            kind=_NOTE_KINDS.get(note_type, "knowledge"),
            scope="project" if placing.cwd else "global",
            cwd=placing.cwd,
            group=placing.group[:NAME_CHARS],
            origin=Origin(by="import", reason=str(file)),
            at=saved,
        )


def piece_id(file: Path, title: str, text: str) -> str:
    words = f"markdown\0{file}\0{title}\0{text}"
    return hashlib.blake2b(words.encode(errors="replace"), digest_size=8).hexdigest()


def linked_note(file: Path, text: str) -> Path | None:
    """The note beside the index, if `text` is the index's line for it."""
    pointer = file.name == "MEMORY.md" and _POINTER.fullmatch(text)
    note = file.parent / pointer[1] if pointer else file
    return note if note != file and note.parent == file.parent else None


def only_points(file: Path, text: str, read: Callable[[Path], str]) -> bool:
    """Whether it is a line of the notes' index with no word that its note lacks."""
    if not (note := linked_note(file, text)) or not os.path.isfile(note):
        return False
    said = re.sub(r"\]\([^)]+\)", " ", text, count=1)
    return set(_WORD.findall(said.lower())) <= set(_WORD.findall(f"{note.stem} {read(note)}".lower()))


def _pieces(file: Path, fields: dict[str, Any], body: str, is_note: bool) -> Iterator[Piece]:
    title = str(fields.get("title") or fields.get("name") or file.name)
    if is_note and fields:
        # Such a note is one memory already.
        text = body.strip() or str(fields.get("description", ""))
        yield from (Piece(title, part) for part in markdown_splitting.within_limit(text))
        return
    yield from markdown_splitting.pieces(body, title)


def _without_repeats(pieces: Iterator[Piece]) -> list[Piece]:
    """Those with one title and text are one memory, which is found by the headings above each."""
    under: dict[tuple[str, str], dict[str, None]] = {}
    for piece in pieces:
        under.setdefault((piece.title, piece.text), {}).update(dict.fromkeys(piece.under))
    return [Piece(*words, tuple(headings)) for words, headings in under.items()]


def _note_type(fields: dict[str, Any]) -> str:
    nested = fields.get("metadata")
    return str(fields.get("type") or (nested.get("type", "") if isinstance(nested, dict) else ""))
