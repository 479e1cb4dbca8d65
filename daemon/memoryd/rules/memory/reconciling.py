"""Two copies of one memory, from two machines. Both reach the same result, whichever imports."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import asdict, replace

from memoryd.rules.memory import writing
from memoryd_protocol import codec
from memoryd_protocol.memories import Memory
from memoryd_protocol.transfer import PastChange

_WORDING = ("text", "title", "quality", "confirmed", "origin", "sources", "at")
_BOOKKEEPING = (
    "version",
    "created_at",
    "updated_at",
    "used_at",
    "recalls",
    "window_start",
    "heat",
    "system_tags",
)


def substance(memory: Memory) -> dict[str, Any]:
    return {name: value for name, value in asdict(memory).items() if name not in _BOOKKEEPING}


def worded_at(memory: Memory, history: Iterable[PastChange]) -> datetime:
    rewordings = (
        change.at for change in history if change.before and change.before.keys() & {"text", "title"}
    )
    return max(rewordings, default=memory.created_at)


def reconciled(*copies: tuple[Memory, datetime]) -> Memory:
    """Each with when it was last reworded. The wording is settled apart, so that no routine pass outdates an edit."""
    latest = max((memory for memory, _ in copies), key=_lateness)
    worded, _ = max(copies, key=lambda copy: (copy[1], _lateness(copy[0])))
    used = max((memory for memory, _ in copies), key=lambda memory: (memory.used_at, memory.recalls))
    return replace(
        latest,
        **{name: getattr(worded, name) for name in _WORDING},
        created_at=min(memory.created_at for memory, _ in copies),
        used_at=used.used_at,
        recalls=used.recalls,
        window_start=used.window_start,
    )


def absorbing(keeper: Memory, twin: Memory) -> Memory:
    """With every label and protection of another memory that makes the same statement."""
    labels = {
        name: getattr(twin, name) for name in ("tags", "cues", "files", "title", "key", "kind", "about_user")
    }
    stated = {name: value for name, value in labels.items() if value}
    return replace(
        writing.edited(keeper, writing.merging(keeper, stated), "import"),
        importance=max(keeper.importance, twin.importance),
        pin=keeper.pin or twin.pin,
        priority=max(keeper.priority, twin.priority),
        confirmed=keeper.confirmed or twin.confirmed,
    )


def _lateness(memory: Memory) -> tuple[datetime, bytes]:
    return memory.updated_at, codec.dumps(substance(memory) | {"project": None})
