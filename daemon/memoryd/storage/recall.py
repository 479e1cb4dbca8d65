"""Recall: a ranked search, or with no query a list, newest first."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from memoryd.rules import analysis, ranking, writing
from memoryd.storage import callers, filters, index, memories, search
from memoryd.storage.callers import Caller
from memoryd.storage.transaction import Transaction, moment
from memoryd_protocol.memories import Memory, Origin
from memoryd_protocol.recall import Hit, Hits, Recall, Source

_LEAST_CANDIDATES = 200
_POSTINGS = 6_000
_FEW_HITS = 3
_MOST_ARCHIVED_MATCHES = 20
_MOST_DEPTH = 100_000
_SHARED_FIELDS = [name for name in Hit.__struct_fields__ if name in Memory.__struct_fields__]


def recall(tx: Transaction, params: Recall) -> Hits:
    caller = callers.find(tx, params)
    if params.project:
        caller = callers.in_project(tx, callers.named(tx, params.project))
    if params.id and not params.scope:
        params = replace(params, scope="all")
    end = min(params.offset + (params.limit or tx.settings.recall.limit), _MOST_DEPTH)
    find = _search if has_query(params) else _list
    hits = find(tx, caller, params, end)
    wants_more = has_query(params) and len(hits) < min(end, _FEW_HITS) and not params.include_archived
    return Hits(
        hits=hits[params.offset : end], archived_matches=_in_archive(tx, caller, params) if wants_more else 0
    )


def has_query(params: Recall) -> bool:
    return bool(params.query and params.query.strip())


def warm(tx: Transaction, recalls: Mapping[str, int]) -> None:
    for memory in memories.by_ids(tx, recalls):
        used = writing.recalled(memory, tx.now, tx.settings.forget, recalls[memory.id])
        memories.save(tx, memory, used, "recalled", memory.origin)


def _search(tx: Transaction, caller: Caller, params: Recall, wanted: int) -> list[Hit]:
    shelves = search.shelves(
        tx,
        caller,
        filters.sources(params),
        params.scope,
        archived={False, params.include_archived},
        hidden=params.include_hidden,
    )
    query = search.prepare(tx, shelves, analysis.terms((params.query or "")[: search.MOST_QUERY_CHARS]))
    most = max(_LEAST_CANDIDATES, 2 * wanted)
    found = search.candidates(tx, query, most, max(_POSTINGS, 10 * wanted), _condition(tx, params))
    # A few more than wanted, since a nudge may lift one of them.
    scores = {candidate.document: candidate.score for candidate in found[: wanted + 10]}
    condition = "n IN (SELECT value / 2 FROM json_each(?) WHERE value % 2 = ?)"
    hits = [
        memory_hit(
            memory,
            scores[index.memory_document(n)]
            * ranking.nudge(memory, memory.heat, caller.file.scope == "global-first"),
        )
        for n, memory in memories.numbered(tx, condition, list(scores), 0).items()
    ]
    hits += [
        replace(hit, score=scores[index.message_document(n)])
        for n, hit in message_hits(tx, condition, list(scores), 1).items()
    ]
    return sorted(hits, key=lambda hit: (hit.score, hit.at), reverse=True)


def _in_archive(tx: Transaction, caller: Caller, params: Recall) -> int:
    shelves = search.shelves(tx, caller, filters.sources(params), params.scope, archived=[True])
    query = search.prepare(tx, shelves, analysis.terms((params.query or "")[: search.MOST_QUERY_CHARS]))
    return len(search.candidates(tx, query, _MOST_ARCHIVED_MATCHES, _POSTINGS, _condition(tx, params)))


def _condition(tx: Transaction, params: Recall) -> tuple[str, list[Any]] | None:
    on_memories, on_messages = filters.on_memories(tx, params), filters.on_messages(tx, params)
    if not on_memories:
        return None
    test = (
        f"CASE document % 2 WHEN 0 THEN EXISTS (SELECT 1 FROM memories WHERE n = document / 2 AND {on_memories})"
        f" ELSE EXISTS (SELECT 1 FROM messages WHERE n = document / 2 AND {on_messages}) END"
    )
    return test, [*on_memories.values, *on_messages.values]


def _list(tx: Transaction, caller: Caller, params: Recall, wanted: int) -> list[Hit]:
    sources = filters.sources(params)
    visible, owners = caller.sees(params.scope)
    newest = "ORDER BY at DESC, n DESC LIMIT ?"
    hits: list[Hit] = []
    if sources - {"messages"}:
        conditions = filters.on_memories(tx, params)
        conditions.add(
            "CASE kind WHEN 'episode' THEN ? ELSE ? END", "episodes" in sources, "memories" in sources
        )
        conditions.add(
            "(state = 'active' OR ?) AND hidden <= ?", params.include_archived, params.include_hidden
        )
        if caller.global_only and params.scope is None:
            conditions.add("(kind = 'episode' OR scope != 'project')")
        listed = memories.select(
            tx, f"{visible} AND {conditions} {newest}", *owners, *conditions.values, wanted
        )
        hits += map(memory_hit, listed)
    if "messages" in sources:
        conditions = filters.on_messages(tx, params)
        hits += message_hits(
            tx, f"{visible} AND {conditions} {newest}", *owners, *conditions.values, wanted
        ).values()
    return sorted(hits, key=lambda hit: hit.at, reverse=True)


def memory_hit(memory: Memory, score: float = 0.0) -> Hit:
    fields = {name: getattr(memory, name) for name in _SHARED_FIELDS}
    source: Source = "episodes" if memory.kind == "episode" else "memories"
    return Hit(source=source, score=score, source_count=len(memory.sources), **fields)


def message_hits(tx: Transaction, condition: str, *values: Any) -> dict[int, Hit]:
    rows = tx.rows(
        "SELECT n, id, text, ref, name, at, project, role, session, seq,"
        f" (SELECT agent FROM events WHERE events.n = event) FROM messages WHERE {condition}",
        *values,
    )
    return {
        n: Hit(
            id=id,
            source="messages",
            text=text,
            ref=ref,
            name=name,
            at=moment(at),
            project=project,
            origin=Origin(by=role, agent=agent, session=session, turn=seq),
        )
        for n, id, text, ref, name, at, project, role, session, seq, agent in rows
    }
