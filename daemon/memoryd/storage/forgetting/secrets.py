"""Secrets that were stored under older rules: finding them, and masking them for good."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from memoryd.rules.secrets.masking import masked
from memoryd.rules.secrets.redaction import MASK
from memoryd.rules.text import entries
from memoryd.rules.text.sameness import fingerprint
from memoryd.storage.db.database import Connection
from memoryd.storage.db.transaction import Transaction, unpacked
from memoryd.storage.forgetting import erasure, traces
from memoryd.storage.tables import index, memories
from memoryd_protocol import codec, notices
from memoryd_protocol.common import Params
from memoryd_protocol.forgetting import Erased, MaskSecrets, Secret, Secrets

_AROUND, _SHOWN = 40, 200


class _Holder(NamedTuple):
    table: str
    key: str
    plain: tuple[str, ...]
    json: tuple[str, ...] = ()


# The migration that brought today's rules noted each table's last row. Later rows were masked as they came in.
_LAST = "coalesce((SELECT value FROM meta WHERE key = 'unmasked.{}'), 9e18)".format
_OLD_MEMORIES = (
    f"(SELECT id FROM memories WHERE n <= {_LAST('memories')}"
    f" UNION SELECT memory FROM revisions WHERE n <= {_LAST('revisions')})"
)
# An edit, a deletion or a removal copies old words into a new row.
_MAY_BE_OLD = {
    "memories": f"id IN {_OLD_MEMORIES}",
    "revisions": f"memory IN {_OLD_MEMORIES}",
    "snapshots": f"{_LAST('revisions')} > 0",
    "messages": f"event <= {_LAST('events')}",
    "drafts": f"rowid <= {_LAST('drafts')} OR about ->> 0 IN {_OLD_MEMORIES}",
    "removed": f"coalesce(event, 1) <= {_LAST('events')}",
    "runs": f"n <= {_LAST('runs')}",
    "decisions": f"n <= {_LAST('decisions')}",
}

# By what a person calls a row.
_HOLDERS = {
    "memory": _Holder("memories", "id", ("text", "title", "key", "bucket"), ("tags", "cues", "origin")),
    "history": _Holder("revisions", "n", (), ("before", "origin")),
    "deleted": _Holder("snapshots", "id", (), ("memory",)),
    "message": _Holder("messages", "id", ("text", "name")),
    "draft": _Holder("drafts", "id", ("text", "original", "reason"), ("proposal",)),
    "removed": _Holder("removed", "n", (), ("row",)),
    "group": _Holder("groups", "n", ("name", "description"), ("tags",)),
    "run": _Holder("runs", "n", ("reason",)),
    "decision": _Holder("decisions", "n", ("reason", "group_name")),
}


def count(db: Connection) -> int:
    """Reads only what may have been stored under older rules, since `doctor` asks every time."""
    return sum(1 for _ in _found(db, _MAY_BE_OLD))


def list_all(tx: Transaction, _: Params) -> Secrets:
    return Secrets(
        secrets=[
            Secret(kind=kind, id=str(id), excerpts=[*_excerpts(row, safe)])
            for kind, id, row, safe in _found(tx.db)
        ],
        backups=[str(path) for path in traces.copies(tx.home).values()],
    )


def mask(tx: Transaction, params: MaskSecrets) -> Erased:
    spared = set(params.spare)
    found = [each for each in _found(tx.db) if f"{each[0]}:{each[1]}" not in spared]
    for kind, id, row, safe in found:
        _rewrite(tx, kind, id, {name: value for name, value in safe.items() if value != row[name]})
    if not spared:
        tx.run("UPDATE meta SET value = 0 WHERE key GLOB 'unmasked.*'")
    if found:
        # Copies that are made again when they are needed.
        tx.run("UPDATE sessions SET sections = NULL")
        for id, result in tx.rows("SELECT id, result FROM requests"):
            tx.run(
                "UPDATE requests SET result = ? WHERE id = ?",
                codec.dumps(masked(unpacked(result))).decode(),
                id,
            )
    return erasure.finish(tx, Counter(masked=len(found)), ())


def _found(
    db: Connection, among: Mapping[str, str] = {}
) -> Iterator[tuple[str, Any, dict[str, Any], dict[str, Any]]]:
    for kind, (table, key, plain, json) in _HOLDERS.items():
        # `doctor` may look at a database that no daemon has migrated yet.
        if not db.table_exists(None, table):
            continue
        for id, *values in db.execute(
            f"SELECT {', '.join((key, *plain, *json))} FROM {table} WHERE {among.get(table, 1)}"
        ):
            row = dict(zip((*plain, *json), values, strict=True))
            row |= {name: unpacked(row[name]) for name in json}
            if (safe := masked(row)) != row:
                yield kind, id, row, safe


def _rewrite(tx: Transaction, kind: str, id: Any, changes: dict[str, Any]) -> None:
    """It is no edit: one would keep the old words as history."""
    table, key, _, _ = _HOLDERS[kind]
    unique = {"memory": "key", "group": "name"}.get(kind)
    if unique in changes and tx.value(f"SELECT 1 FROM {table} WHERE {unique} = ?", changes[unique]):
        changes[unique] = f"{changes[unique][:180]} {id}"
    if kind in ("memory", "draft") and "text" in changes:
        changes["fingerprint"] = fingerprint(changes["text"])
    elif kind == "deleted":
        changes["fingerprint"] = fingerprint(changes["memory"]["text"])
    if kind == "memory":
        _rewrite_memory(tx, id, changes)
        return
    tx.update(table, key, id, changes)
    if kind == "message":
        index.defer(tx, [index.message_document(tx.value("SELECT n FROM messages WHERE id = ?", id))])
    elif kind == "draft":
        tx.notices[notices.DRAFT_CHANGED].append(id)


def _rewrite_memory(tx: Transaction, id: str, changes: dict[str, Any]) -> None:
    [(n, before)] = memories.numbered(tx, "id = ?", id).items()
    # Setting the version, though to the same, has the triggers count its tags anew.
    tx.update("memories", "id", id, changes | {"version": before.version})
    marks = entries.mark(memories.load(tx, id)), id, entries.mark(before)
    tx.run("UPDATE summaries SET mark = ? WHERE episode = ? AND mark = ?", *marks)
    index.defer(tx, [index.memory_document(n)])
    tx.notices[notices.MEMORY_CHANGED].append(id)


def _excerpts(before: Any, after: Any) -> Iterator[str]:
    """Each secret, with the words before it."""
    if before == after:
        return
    if isinstance(before, dict):
        for name in before:
            yield from _excerpts(before[name], after[name])
    elif isinstance(before, list):
        for pair in zip(before, after, strict=True):
            yield from _excerpts(*pair)
    else:
        position = 0
        # What lies between two kept pieces is a secret.
        for kept, following in pairwise(after.split(MASK)):
            start = position + len(kept)
            end = before.find(following, start + 1) if following else len(before)
            position = max(end, start)
            if before[start:position] != MASK:
                yield before[max(start - _AROUND, 0) : min(position, start + _SHOWN)]
