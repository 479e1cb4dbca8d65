"""Carrying out a model's merge or correction, at once or when a person accepts it."""

from __future__ import annotations

import msgspec
from msgspec.structs import replace

from memoryd.messages.refining import Ruling
from memoryd.rules.memory import merging
from memoryd.storage.db.transaction import Transaction, unpacked
from memoryd.storage.memory import edits
from memoryd.storage.tables import corrections, groups, memories
from memoryd_protocol.drafts import Draft
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import Memory, Origin


def accept(tx: Transaction, draft: Draft, text: str | None, origin: Origin) -> Memory:
    """Carry out a ruling that waited for a person."""
    if origin.by != "person":
        raise MemorydError(
            "refused", "only a person may accept this draft, since it changes what one wrote", "id"
        )
    if not (current := _if_current(tx, draft)):
        raise MemorydError("conflict", "the memories that this draft is about have changed; discard it", "id")
    ruling, found = current
    retired = [found[id] for id in ruling.retire]
    origin = replace(origin, reason=origin.reason or draft.reason)
    return carry_out(tx, replace(ruling, text=text or draft.text), found[ruling.keep], retired, origin)


def is_moot(tx: Transaction, draft: Draft) -> bool:
    """Whether its memories have changed, or a person has chosen to keep them apart."""
    among = "IN (SELECT value FROM json_each(?1))"
    apart = f"SELECT 1 FROM distinct_pairs WHERE one {among} AND other {among}"
    return not _if_current(tx, draft) or bool(tx.value(apart, draft.about))


def _if_current(tx: Transaction, draft: Draft) -> tuple[Ruling, dict[str, Memory]] | None:
    if not (proposal := unpacked(tx.value("SELECT proposal FROM drafts WHERE id = ?", draft.id))):
        return None
    stamp, ruling = proposal[0], msgspec.convert(proposal[1], Ruling)
    found = {each.id: each for each in memories.by_ids(tx, draft.about) if each.state == "active"}
    all_there = ruling.retire and sorted(found) == sorted([ruling.keep, *ruling.retire])
    unchanged = all_there and merging.stamp(found.values()) == stamp
    return (ruling, found) if unchanged and len(set(map(memories.owner_of, found.values()))) == 1 else None


def carry_out(tx: Transaction, ruling: Ruling, kept: Memory, retired: list[Memory], origin: Origin) -> Memory:
    # First, so that a key is free.
    for memory in retired:
        edits.archive(tx, memory, "superseded", origin, successor=kept.id)
    wrong = ruling.verdict == "correct"
    # The cues of a wrong statement would lead to the right one, but its sources are not the right one's.
    heir = merging.heir(kept, retired, ruling.text, origin.by, groups.default_for(tx, kept.kind).name)
    heir = memories.save(tx, kept, replace(heir, sources=kept.sources) if wrong else heir, "merged", origin)
    if wrong:
        corrections.note(tx, retired[0], heir, origin)
    return heir
