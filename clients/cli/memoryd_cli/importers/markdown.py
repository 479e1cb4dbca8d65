"""Markdown files as memories, one for each item or section."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memoryd_cli.importers import markdown_places, markdown_splitting
from memoryd_cli.importers.markdown_changes import TAG, Earlier
from memoryd_cli.importers.markdown_splitting import NAME_CHARS, Piece
from memoryd_cli.importers.source import Skipped, Source, lines, stable_id
from memoryd_protocol.memories import Kind, Origin
from memoryd_protocol.transfer import MemoryRecord, Record

_MOST_CUES = 64
_NOTE_KINDS: dict[str, Kind] = {"user": "preference", "feedback": "preference"}
_POINTER = re.compile(r"\[[^\]]*\]\(([^)]+\.md)\)[^\n]*")
_WORD = re.compile(r"[a-z0-9]+|\w")
_ONLY_POINTS = Skipped("a line of MEMORY.md says nothing that the note it links to does not")
_NO_PROJECT = Skipped("no transcript beside these notes tells their project; import them from its folder")


def source(path: Path, files: list[Path], cwd: str) -> Source:
    # All are read once first, so that an unreadable file changes nothing.
    ids = {each.id for file in files for each in _read(file, path, cwd) if isinstance(each, MemoryRecord)}

    def records() -> Iterator[Record | Skipped]:
        earlier = Earlier(path)
        # First, or an item that only moved would be merged into the memory that is about to go.
        yield from earlier.retire(files, ids)
        for file in files:
            for each in _read(file, path, cwd):
                yield from [each] if isinstance(each, Skipped) else earlier.meet(each)

    return Source(path, "a folder of Markdown" if path.is_dir() else "Markdown", records(), total=len(ids))


def of_emptied_folder(path: Path, cwd: str) -> Source | None:
    """The memories of a folder's last file are archived like those of any other that goes."""
    path = Path(os.path.normpath(path))
    return source(path, [], cwd) if path.is_dir() and Earlier(path).has_lost_a_file() else None


def _read(file: Path, imported: Path, cwd: str) -> Iterator[MemoryRecord | Skipped]:
    fields, body = markdown_splitting.front_matter("".join(lines(file)))
    if (placing := markdown_places.place(file, imported, cwd)) is None:
        yield _NO_PROJECT
        return
    saved = datetime.fromtimestamp(file.stat().st_mtime, UTC)
    note_type = _note_type(fields) if markdown_places.is_claude_note(file) else ""
    tags = [TAG, *filter(None, [note_type[:64]]), *(f"loaded-by:{agent}" for agent in placing.loaded_by)]
    for piece in _without_repeats(_pieces(file, fields, body)):
        if _only_points(file, piece.text):
            yield _ONLY_POINTS
            continue
        cues = [*filter(None, (str(fields.get("description", "")), *piece.under))][:_MOST_CUES]
        yield MemoryRecord(
            id=stable_id("markdown", file, piece.title, piece.text),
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


def _pieces(file: Path, fields: dict[str, Any], body: str) -> Iterator[Piece]:
    title = str(fields.get("title") or fields.get("name") or file.name)
    is_note = markdown_places.is_claude_note(file)
    if is_note and fields:
        # Such a note is one memory already.
        text = body.strip() or str(fields.get("description", ""))
        yield from (Piece(title, part) for part in markdown_splitting.within_limit(text))
        return
    yield from markdown_splitting.pieces(body, title)


def _only_points(file: Path, text: str) -> bool:
    """Whether it is a line of the notes' index with no word that its note lacks."""
    pointer = file.name == "MEMORY.md" and markdown_places.is_claude_note(file) and _POINTER.fullmatch(text)
    if not pointer or (note := file.parent / pointer[1]).parent != file.parent:
        return False
    if note == file or not os.path.isfile(note):
        return False
    return set(_WORD.findall(text.replace(f"({pointer[1]})", " ").lower())) <= set(
        _WORD.findall(f"{note.stem} {''.join(lines(note))}".lower())
    )


def _without_repeats(pieces: Iterator[Piece]) -> list[Piece]:
    """Those with one title and text are one memory, which is found by the headings above each."""
    under: dict[tuple[str, str], dict[str, None]] = {}
    for piece in pieces:
        under.setdefault((piece.title, piece.text), {}).update(dict.fromkeys(piece.under))
    return [Piece(*words, tuple(headings)) for words, headings in under.items()]


def _note_type(fields: dict[str, Any]) -> str:
    nested = fields.get("metadata")
    return str(fields.get("type") or (nested.get("type", "") if isinstance(nested, dict) else ""))
