"""Making one memory of several without losing anything."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from memoryd.rules.memory import writing
from memoryd.rules.text import entries, sameness
from memoryd_protocol.memories import Memory

# With the sign of a number or the dashes of a flag.
_WORD = re.compile(r"(?:(?<![A-Za-z0-9-])--?)?[A-Za-z0-9]+(?:[-_./:@][A-Za-z0-9]+)*")
_DETAIL = re.compile(r"[0-9_/@]|\.[A-Za-z]{2}|^-|[a-z][A-Z]|[A-Z]{3}")
_PINS = (None, "core", "base")
_MOST_SOURCES = 1_000


def is_protected(memory: Memory) -> bool:
    """Whether a model's word is not enough to drop or rewrite it."""
    return memory.confirmed or memory.origin.by == "person" or memory.about_user or memory.pin == "base"


def keeps_details(text: str, originals: Iterable[str]) -> bool:
    """Whether it has every number, path and identifier that they have."""
    details = {word.casefold() for each in originals for word in _words(each) if _DETAIL.search(word)}
    return details <= set(map(str.casefold, _words(text)))


def stamp(memories: Iterable[Memory]) -> str:
    """Of which memories they are and what they say."""
    marks = sorted(f"{memory.id}:{entries.mark(memory)}" for memory in memories)
    return f"{sameness.fingerprint(' '.join(marks)):x}"


def with_standing_of(kept: Memory, others: Sequence[Memory]) -> Memory:
    """With the highest pin, priority and importance among them."""
    everyone = [kept, *others]
    pinned = max(
        everyone, key=lambda memory: (_PINS.index(memory.pin), memory.deliberate.get("pin") == "person")
    )
    first = max(everyone, key=lambda memory: memory.priority)
    deliberate = kept.deliberate | {
        name: holder.deliberate[name]
        for name, holder in (("pin", pinned), ("priority", first))
        if name in holder.deliberate
    }
    importance = max(memory.importance for memory in everyone)
    return replace(
        kept, pin=pinned.pin, priority=first.priority, importance=importance, deliberate=deliberate
    )


def heir(kept: Memory, retired: Sequence[Memory], text: str, by: str, default_group: str) -> Memory:
    """`kept`, with every label and protection that any of them had."""
    everyone = [kept, *retired]
    labels = {
        "tags": [tag for memory in everyone for tag in memory.tags],
        "cues": [cue for memory in everyone for cue in memory.cues],
        "files": [file for memory in everyone for file in memory.files],
    }
    return replace(
        with_standing_of(
            writing.edited(kept, labels | ({"text": text} if text != kept.text else {}), by), retired
        ),
        # A person who accepts it vouches for it, as for what it replaces.
        confirmed=kept.confirmed or by == "person",
        about_user=any(memory.about_user for memory in everyone),
        kind="fact" if any(memory.kind == "fact" for memory in everyone) else kept.kind,
        key=next((memory.key for memory in everyone if memory.key), None),
        group=next((memory.group for memory in everyone if memory.group != default_group), kept.group),
        sources=list(dict.fromkeys([*kept.sources, *(memory.id for memory in retired)]))[-_MOST_SOURCES:],
        at=kept.at if text == kept.text else max(memory.at for memory in everyone),
        used_at=max(memory.used_at for memory in everyone),
    )


def _words(text: str) -> list[str]:
    return _WORD.findall(sameness.canonical(text))
