"""An export to read. Stored text is always inside code, so that it cannot forge a heading, a link or an entry."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from memoryd_cli.terminal import output
from memoryd_protocol.identity import Identity
from memoryd_protocol.local.home import writing_atomically
from memoryd_protocol.transfer import MemoryRecord

FILES = ("01-memories.md", "02-episodes.md", "03-identity.md")
_BACKTICKS = re.compile("`+")


def write(folder: Path, records: Iterable[dict[str, Any]], identity: Identity | None) -> int:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    files, count = render(records, identity)
    for name, blocks in files.items():
        with writing_atomically(folder / name) as file:
            file.writelines(f"{block}\n\n".encode() for block in blocks)
    return count


def render(
    records: Iterable[dict[str, Any]], identity: Identity | None
) -> tuple[dict[str, Iterator[str]], int]:
    """Each file's blocks, and how many memories and episodes they hold."""
    projects, kept = {}, []
    for record in records:
        if record["type"] == "project":
            projects[record["id"]] = record["name"]
        elif record["type"] == "memory" and "deleted_at" not in record:
            kept.append(msgspec.convert(record | {"history": [], "sources": []}, MemoryRecord))
    kept.sort(key=lambda memory: memory.at.timestamp() if memory.at else 0, reverse=True)
    memories = _memories([each for each in kept if each.kind != "episode"], projects)
    episodes = _episodes([each for each in kept if each.kind == "episode"], projects)
    return dict(zip(FILES, (memories, episodes, _identity(identity or Identity())), strict=True)), len(kept)


def _memories(memories: list[MemoryRecord], projects: dict[str, str]) -> Iterator[str]:
    yield f"# Memories ({len(memories)})"
    memories.sort(key=lambda memory: (memory.state, not memory.about_user, memory.kind, -memory.importance))
    for state, in_state in groupby(memories, lambda memory: memory.state):
        yield f"## {state.capitalize()}"
        for (about_user, kind), alike in groupby(in_state, lambda memory: (memory.about_user, memory.kind)):
            yield f"### {'About the user: ' * about_user}{kind}"
            yield from (_entry(memory, "####", projects) for memory in alike)


def _episodes(episodes: list[MemoryRecord], projects: dict[str, str]) -> Iterator[str]:
    yield f"# Episodes ({len(episodes)})"
    yield from (_entry(episode, "##", projects) for episode in episodes)


def _identity(identity: Identity) -> Iterator[str]:
    yield "# Identity"
    for name, text in (("soul.md", identity.soul), ("user.md", identity.user)):
        yield f"## {name}\n\n{_block(text) if text.strip() else 'Empty.'}"


def _entry(memory: MemoryRecord, marks: str, projects: dict[str, str]) -> str:
    facts = [
        _span(projects.get(memory.project or "", memory.scope)),
        f"group {_span(memory.group or '')}",
        memory.level or f"importance {memory.importance}",
        memory.key and f"key {_span(memory.key)}",
        memory.pin,
        memory.hidden and "hidden",
        memory.archive_reason and f"archived as {memory.archive_reason.replace('_', ' ')}",
        memory.tags and f"tags {' '.join(map(_span, memory.tags))}",
        memory.files and f"files {' '.join(map(_span, memory.files))}",
    ]
    heading = [
        marks,
        output.day(memory.at) if memory.at else "",
        memory.id,
        memory.title.strip() and _span(memory.title),
    ]
    lines = (
        " ".join(filter(None, heading)),
        " · ".join(str(fact) for fact in facts if fact),
        _block(memory.text),
    )
    return "\n\n".join(lines)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def _span(text: str) -> str:
    return f"{(fence := _fence(text, 1))} {output.one_line(text)} {fence}"


def _block(text: str) -> str:
    return f"{(fence := _fence(text, 3))}text\n{output.harmless(text)}\n{fence}"
