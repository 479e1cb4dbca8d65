"""Finding candidates in the index: the rarest terms pick them, and then all terms score them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from memoryd.rules import ranking
from memoryd.storage import index
from memoryd.storage.callers import Caller
from memoryd.storage.transaction import Transaction
from memoryd_protocol.recall import Reach, Source

# A query's cost is bounded by these, whatever its length.
MOST_QUERY_CHARS = 20_000
_MOST_TERMS = 256


class Shelves(NamedTuple):
    numbers: list[int]
    documents: int
    length: int
    # Whether a document that was archived but has not been moved yet may count.
    with_archive: bool


class Candidate(NamedTuple):
    document: int
    terms: list[str]
    score: float


@dataclass(frozen=True)
class Query:
    """The terms of a query that some document on `shelves` has."""

    shelves: Shelves
    holders: dict[str, int]
    weights: dict[str, float]
    shelves_of: dict[str, list[int]]


def shelves(
    tx: Transaction,
    caller: Caller,
    sources: Collection[Source],
    reach: Reach | None = None,
    *,
    archived: Collection[bool] = (False,),
    hidden: bool = False,
) -> Shelves:
    visible, values = caller.sees(reach)
    if caller.global_only and reach is None:
        visible += " AND NOT (source = 'memories' AND owner LIKE 'project:%')"
    rows = tx.rows(
        f"SELECT n, documents, length, source, archived FROM index_shelves WHERE {visible} AND hidden <= ?",
        *(*values, hidden),
    )
    rows = [row for row in rows if row[1] and row[3] in sources and row[4] in archived]
    return Shelves(
        [row[0] for row in rows], sum(row[1] for row in rows), sum(row[2] for row in rows), True in archived
    )


def prepare(tx: Transaction, on: Shelves, terms: Iterable[str]) -> Query:
    holders: Counter[str] = Counter()
    shelves_of = defaultdict(list)
    # With many shelves, reading a term's few rows beats probing every shelf for it.
    shelf_column = "shelf" if len(on.numbers) <= 16 else "+shelf"
    for term, shelf, count in tx.rows(
        "SELECT term, shelf, holders FROM index_terms WHERE term IN (SELECT value FROM json_each(?))"
        f" AND {shelf_column} IN (SELECT value FROM json_each(?))",
        *(list(set(terms)), on.numbers),
    ):
        holders[term] += count
        shelves_of[term].append(shelf)
    kept = {term: holders[term] for term in sorted(holders, key=holders.__getitem__)[:_MOST_TERMS]}
    return Query(
        on, kept, {term: ranking.idf(count, on.documents) for term, count in kept.items()}, shelves_of
    )


def candidates(
    tx: Transaction, query: Query, most: int, postings: int, condition: tuple[str, list[Any]] | None = None
) -> list[Candidate]:
    """Best first. `condition` tests a column named `document`; `postings` bounds the entries read."""
    picking = ranking.rarest(query.holders, postings)
    found = _holding(tx, query, picking, most, condition)
    if len(found) < most and len(picking) < len(query.holders) and (condition or len(found) < most // 8):
        # The rare terms left the list short, so common ones may fill it.
        found = _holding(tx, query, list(query.holders), most, condition)
    average = max(query.shelves.length / max(query.shelves.documents, 1), 1.0)
    scored = [Candidate(n, terms, ranking.bm25(terms, query.weights, average)) for n, terms in found.items()]
    return sorted(scored, key=lambda candidate: (-candidate.score, -candidate.document))


def _holding(
    tx: Transaction, query: Query, terms: list[str], most: int, condition: tuple[str, list[Any]] | None
) -> dict[int, list[str]]:
    # Quoted, so that FTS5 never reads a term as syntax. No term holds a quote.
    weights = {
        f'"{index.posting(shelf, term)}"': query.weights[term]
        for term in terms
        for shelf in query.shelves_of[term]
    }
    test, values = condition or ("1", [])
    if not query.shelves.with_archive and tx.value("SELECT 1 FROM index_backlog LIMIT 1"):
        test += " AND document NOT IN index_backlog"
    rows = tx.rows(
        "SELECT n, terms FROM index_documents WHERE n IN ("
        " SELECT document FROM ("
        "  SELECT index_postings.rowid AS document, sum(term.value) AS weight"
        "  FROM json_each(?) AS term CROSS JOIN index_postings WHERE index_postings MATCH term.key GROUP BY 1"
        f" ) WHERE {test} ORDER BY weight DESC, document DESC LIMIT ?)",
        *(weights, *values, most),
    )
    return {n: joined.split() for n, joined in rows}
