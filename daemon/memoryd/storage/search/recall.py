"""Recall: a ranked search, or with no query a list, newest first."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from itertools import accumulate, islice
from typing import Any

from msgspec.structs import replace

from memoryd.rules.memory import writing
from memoryd.rules.search import questions, ranking, snippets
from memoryd.storage.db.transaction import Transaction, moment
from memoryd.storage.search import candidates, filters, ranked, widening
from memoryd.storage.search.outdated import Outdated
from memoryd.storage.search.ranked import Effort
from memoryd.storage.tables import callers, index, memories, reindexing
from memoryd.storage.tables.callers import Caller
from memoryd_protocol.memories import Memory, Origin
from memoryd_protocol.recall import Hit, Hits, Recall, Source

# A nudge reorders hits within a fixed block of ranks, so that every page sees the same order.
_BLOCK = 20
_FEW_HITS = 3
_MOST_ARCHIVED_MATCHES = 20
_MOST_DEPTH = 100_000
_SHARED_FIELDS = [name for name in Hit.__struct_fields__ if name in Memory.__struct_fields__]


def recall(tx: Transaction, params: Recall, effort: Effort = Effort()) -> Hits:  # noqa: B008
    caller, params = callers.find_reader(tx, params), _with_implications(params)
    if params.project and (params.own_scope == "session" or params.from_session):
        caller = dataclasses.replace(caller, every_session=True)
    most = tx.settings.recall.snippet_chars
    end = min(params.offset + (params.limit or tx.settings.recall.limit), _MOST_DEPTH)
    outdated = Outdated(tx, caller, params.scope)
    if not has_query(params):
        listed = list(map(outdated.marked, _list(tx, caller, params, end)))
        return Hits(hits=[_cut(hit, {}, most) for hit in listed] if params.excerpts else listed)
    question = questions.read(params.query or "", tx.now, tx.config.zone)
    query = widening.prepare(tx, _shelves(tx, caller, params, {False, params.include_archived}), question)
    condition = filters.on_documents(tx, params)
    enough = effort.enough_for(query.shelves.documents)
    order = ranked.order(tx, question, query, condition, enough, math.ceil(end / _BLOCK) * _BLOCK)
    order = outdated.reordered(order, query, condition, _BLOCK)
    archived = 0
    if len(order) < min(end, _FEW_HITS) and not params.include_archived and not params.state:
        in_archive = candidates.prepare(tx, _shelves(tx, caller, params, {True}), question.stress)
        archived = len(
            candidates.candidates(tx, in_archive, _MOST_ARCHIVED_MATCHES, effort.postings, condition)
        )
    probes = snippets.probes({term: each.weight for term, each in query.sought.items()})
    return Hits(
        hits=[
            hit if params.whole or params.id else _cut(hit, probes, most)
            for hit in map(outdated.marked, _page(tx, caller, order, params.offset, end))
        ],
        archived_matches=archived,
        matched=list(probes),
        partial=reindexing.is_rebuilding(tx),
    )


def has_query(params: Recall) -> bool:
    return bool(params.query and params.query.strip())


def warm(tx: Transaction, recalls: Mapping[str, int]) -> None:
    for memory in memories.by_ids(tx, recalls):
        used = writing.recalled(memory, tx.now, tx.settings.forget, recalls[memory.id])
        memories.save(tx, memory, used, "recalled", memory.origin)


def _with_implications(params: Recall) -> Recall:
    anywhere = params.id or (params.from_session and not params.project)
    return replace(
        params,
        scope=params.scope or ("all" if anywhere else None),
        include_archived=params.state == "archived" if params.state else params.include_archived,
        include_hidden=params.include_hidden if params.hidden is None else params.hidden,
    )


def _cut(hit: Hit, probes: Mapping[str, float], most: int) -> Hit:
    if len(hit.text) <= most:
        return hit
    return replace(hit, text=snippets.snippet(hit.text, probes, most), cut=True)


def _shelves(tx: Transaction, caller: Caller, params: Recall, archived: set[bool]) -> candidates.Shelves:
    sources = filters.sources(params)
    return candidates.shelves(
        tx, caller, sources, params.scope, archived=archived, hidden=params.include_hidden
    )


def _page(tx: Transaction, caller: Caller, order: dict[int, float], start: int, end: int) -> list[Hit]:
    skipped = start - start % _BLOCK
    ranks = list(islice(order.items(), skipped, math.ceil(end / _BLOCK) * _BLOCK))
    blocks = {document: rank // _BLOCK for rank, (document, _) in enumerate(ranks)}
    # What no nudge could lift onto the page is not loaded.
    least = ranking.WITHIN_A_NUDGE * min((score for _, score in ranks[: end - skipped]), default=0.0)
    hits = _nudged(tx, caller, {document: score for document, score in ranks if score >= least})
    documents = sorted(hits, key=lambda n: (-blocks[n], hits[n].score, hits[n].at, -n), reverse=True)
    page = [hits[document] for document in documents[start - skipped : end - skipped]]
    falling = accumulate((hit.score for hit in page), min)
    return [replace(hit, score=score) for hit, score in zip(page, falling, strict=True)]


def _nudged(tx: Transaction, caller: Caller, scores: dict[int, float]) -> dict[int, Hit]:
    condition = "n IN (SELECT value / 2 FROM json_each(?) WHERE value % 2 = ?)"
    epistemic, global_first = tx.settings.recall.epistemic_weighting, caller.file.scope == "global-first"
    hits = {}
    for n, memory in memories.numbered(tx, condition, list(scores), 0).items():
        nudge = ranking.nudge(memory, memory.heat, epistemic=epistemic, global_first=global_first)
        document = index.memory_document(n)
        hits[document] = memory_hit(memory, scores[document] * nudge)
    for n, hit in message_hits(tx, condition, list(scores), 1).items():
        document = index.message_document(n)
        hits[document] = replace(hit, score=scores[document])
    return hits


def _list(tx: Transaction, caller: Caller, params: Recall, end: int) -> list[Hit]:
    """The page is found by row number alone, so that what an offset skips is never loaded."""
    sources = filters.sources(params)
    tables: dict[str, filters.Conditions] = {}
    if sources - {"messages"}:
        table = "memories" if params.id or params.from_session else memories.LISTED
        tables[table] = conditions = filters.on_memories(tx, params)
        conditions.add(
            "CASE kind WHEN 'episode' THEN ? ELSE ? END", "episodes" in sources, "memories" in sources
        )
        conditions.add(
            "(state = 'active' OR ?) AND hidden <= ?", params.include_archived, params.include_hidden
        )
        if caller.global_only and params.scope is None:
            conditions.add("(kind = 'episode' OR scope != 'project')")
    if "messages" in sources:
        tables["messages"] = filters.on_messages(tx, params)
    if not tables:
        return []
    visible, owners = caller.sees(params.scope)
    selects = (
        f"SELECT at, n, {table == 'messages'} FROM {table} WHERE {visible} AND {each}"
        for table, each in tables.items()
    )
    page = tx.rows(
        f"{' UNION ALL '.join(selects)} ORDER BY at DESC, n DESC LIMIT ? OFFSET ?",
        *(value for each in tables.values() for value in (*owners, *each.values)),
        *(max(end - params.offset, 0), params.offset),
    )
    among = "n IN (SELECT value FROM json_each(?))"
    kept = memories.numbered(tx, among, [n for _, n, is_message in page if not is_message])
    said = message_hits(tx, among, [n for _, n, is_message in page if is_message])
    return [said[n] if is_message else memory_hit(kept[n]) for _, n, is_message in page]


def memory_hit(memory: Memory, score: float = 0.0) -> Hit:
    fields = {name: getattr(memory, name) for name in _SHARED_FIELDS}
    # So that a listing of what has not changed is the same a moment later.
    fields["heat"] = round(memory.heat, 2)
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
