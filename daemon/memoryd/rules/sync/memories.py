"""Two copies of a memory, part by part. Clocks decide; times only break the tie between changes made at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from memoryd.rules.memory import reconciling, writing
from memoryd.rules.sync.clocks import Order
from memoryd_protocol.memories import Memory

WORDING, STANDING = "wording", "standing"
PARTS = {
    WORDING: ("text", "title", "quality", "origin", "sources", "at"),
    STANDING: ("state", "archived_at", "archive_reason", "superseded_by", "hidden"),
    "place": ("scope", "project", "session", "key"),
    "rank": ("pin", "priority", "importance", "deliberate"),
    "labels": ("tags", "files", "kind", "level", "bucket", "group", "about_user", "epistemic"),
    "cues": ("cues",),
    "confirmed": ("confirmed",),
}


def parts(memory: Memory) -> dict[str, Any]:
    return {part: [getattr(memory, name) for name in names] for part, names in PARTS.items()}


def merged(ours: Sequence[Memory], theirs: Sequence[Memory], orders: Mapping[str, Order]) -> Memory:
    """Each is a memory's versions, the latest last."""
    here, there = ours[-1], theirs[-1]
    tied = reconciling.reconciled((here, _worded_at(ours)), (there, _worded_at(theirs)))
    fields: dict[str, Any] = {}
    for part, names in PARTS.items():
        winner = {"ours": here, "theirs": there, "both": tied}[orders[part]]
        if orders[part] == "both":
            if descends(ours, theirs) != descends(theirs, ours):
                winner = here if descends(ours, theirs) else there
            elif part == STANDING and _is_put_away(here) != _is_put_away(there):
                winner = here if _is_put_away(here) else there
        fields |= {name: getattr(winner, name) for name in names}
    return replace(tied, **fields)


def descends(one: Sequence[Memory], other: Sequence[Memory]) -> bool:
    """For copies whose clocks never met: after an import, or the restore of a backup from before the first sync."""
    return any((each.updated_at, each.text) == (other[-1].updated_at, other[-1].text) for each in one[:-1])


def warmed(result: Memory, *copies: Memory) -> Memory:
    """It went cold on a machine that had not heard of its last use."""
    unheard = any(each.archive_reason == "cold" and each.used_at < result.used_at for each in copies)
    return writing.unarchived(result) if unheard and result.archive_reason == "cold" else result


def _worded_at(versions: Sequence[Memory]) -> Any:
    since = versions[-1]
    for earlier in reversed(versions):
        if (earlier.title, earlier.text) != (since.title, since.text):
            break
        since = earlier
    return since.updated_at


def _is_put_away(memory: Memory) -> bool:
    return memory.hidden or memory.archive_reason == "forgotten"
