"""Merging and arbitration. A memory that changed is compared with the few that the index finds most like it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations

import msgspec
from msgspec.structs import replace

from memoryd.messages.refining import REVIEW, Outcome, Ruling, Task, Want
from memoryd.rules.memory import merging
from memoryd.rules.refine.prompts import MERGED_CHARS
from memoryd.rules.secrets.redaction import MASK, redact
from memoryd.rules.summaries import plan
from memoryd.rules.text.sameness import fingerprint
from memoryd.storage.db.transaction import Transaction, new_id, unpacked
from memoryd.storage.memory import conflicts, edits
from memoryd.storage.refine import queue
from memoryd.storage.refine.queue import Ticket
from memoryd.storage.search import similarity
from memoryd.storage.tables import corrections, groups, memories, runs
from memoryd.storage.tables.callers import Caller
from memoryd_protocol import notices
from memoryd_protocol.drafts import Draft
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import Memory, Origin

_MOST_NEIGHBOURS = 5


def has_work(tx: Transaction, want: Want, ticket: Ticket) -> bool:
    return len(_cluster(tx, want, ticket.memory)) >= tx.settings.refine.min_cluster


def task(tx: Transaction, want: Want, tickets: Sequence[Ticket], failures: int) -> Task:
    subject, *others = _cluster(tx, want, tickets[0].memory)
    cluster = [subject, *others[: max(_MOST_NEIGHBOURS >> failures, 1)]]
    return queue.task(tx, "merge", sorted(cluster, key=lambda memory: memory.at), tickets)


def commit(tx: Transaction, outcome: Outcome) -> None:
    target = outcome.target
    cluster = queue.unchanged(tx, target.ids)
    if len(cluster) < len(target.ids):
        for id in target.ids.keys() - cluster.keys():
            runs.decide(tx, id, "stale", "it changed while the model judged it")
        return
    queue.remove(tx, target.tickets.values())
    for ruling in outcome.findings.rulings:
        kept, retired = cluster[ruling.keep], [cluster[id] for id in ruling.retire]
        if any(map(merging.is_protected, [*retired, *[kept] * (ruling.text != kept.text)])):
            _propose(tx, ruling, kept, retired)
        elif len({memory.key for memory in (kept, *retired)} - {None}) > 1:
            runs.decide(tx, kept.id, "kept", "they have different keys")
        else:
            _carry_out(tx, ruling, kept, retired, queue.origin(kept, ruling.reason))
    if not outcome.findings.rulings:
        runs.decide(tx, next(iter(target.tickets)), "kept", f"compared with {len(cluster) - 1}")
    # As they were too, so that an undo does not send them again.
    for states in (list(cluster.values()), memories.by_ids(tx, cluster)):
        queue.note_seen(tx, map(merging.stamp, combinations(states, 2)))


def accept(tx: Transaction, draft: Draft, text: str | None, origin: Origin) -> Memory:
    """Carry out a ruling that waited for a person."""
    if origin.by != "person":
        raise MemorydError(
            "refused", "only a person may accept this draft, since it changes what one wrote", "id"
        )
    stamp, ruled = unpacked(tx.value("SELECT proposal FROM drafts WHERE id = ?", draft.id))
    ruling = msgspec.convert(ruled, Ruling)
    found = {each.id: each for each in memories.by_ids(tx, draft.about) if each.state == "active"}
    all_there = ruling.retire and sorted(found) == sorted([ruling.keep, *ruling.retire])
    unchanged = all_there and merging.stamp(found.values()) == stamp
    if not unchanged or len(set(map(memories.owner_of, found.values()))) > 1:
        raise MemorydError("conflict", "the memories that this draft is about have changed; discard it", "id")
    retired = [found[id] for id in ruling.retire]
    origin = replace(origin, reason=origin.reason or draft.reason)
    return _carry_out(tx, replace(ruling, text=text or draft.text), found[ruling.keep], retired, origin)


def _cluster(tx: Transaction, want: Want, subject: Memory) -> list[Memory]:
    """Itself first, and then those that it has not been compared with."""
    if subject.kind == "episode" or len(subject.text) > MERGED_CHARS or not queue.is_open(tx, subject):
        return []
    others = {merging.stamp([subject, other]): other for other in _neighbours(tx, want, subject)}
    return [subject, *(others[stamp] for stamp in queue.unseen(tx, others))]


def _neighbours(tx: Transaction, want: Want, subject: Memory) -> Iterator[Memory]:
    caller = Caller(subject.project, subject.session)
    for _, other in similarity.alike(tx, caller, subject, subject.scope):
        if all(MASK in redact(each.text) for each in (subject, other)):
            # They may differ in just what the model cannot see.
            continue
        routed = plan.has_route(want.reach, [subject.origin.agent, other.origin.agent])
        if routed and len(other.text) <= MERGED_CHARS and not conflicts.are_distinct(tx, subject, other):
            yield other


def _carry_out(
    tx: Transaction, ruling: Ruling, kept: Memory, retired: list[Memory], origin: Origin
) -> Memory:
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


def _propose(tx: Transaction, ruling: Ruling, kept: Memory, retired: list[Memory]) -> None:
    draft = {
        "id": new_id(),
        "text": ruling.text,
        "fingerprint": fingerprint(ruling.text),
        "signal": REVIEW,
        "state": "pending",
        "about": [kept.id, *ruling.retire],
        "reason": ": ".join(filter(None, (ruling.verdict, ruling.reason))),
        "proposal": [merging.stamp([kept, *retired]), replace(ruling, text="", reason="")],
    }
    tx.insert(
        "drafts", draft | {"project": kept.project, "run": tx.run_id, "at": tx.now, "created_at": tx.now}
    )
    tx.notices[notices.DRAFT_CHANGED].append(str(draft["id"]))
    runs.decide(tx, kept.id, "drafted", f"{ruling.verdict}, for a person to review")
