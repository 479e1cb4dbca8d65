"""Finding candidates in the index: the rarest terms pick them, and then all terms score them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from memoryd.rules import ranking
from memoryd.rules.ranking import Candidate, Sought
from memoryd.storage import index
from memoryd.storage.callers import Caller
from memoryd.storage.transaction import Transaction
from memoryd_protocol.recall import Reach, Source

# A query's cost is bounded, whatever its length.
_MOST_TERMS = 256
_RANK = attrgetter("score", "document")
# It tests a column named `document`.
Condition = tuple[str, list[Any]]


class Shelves(NamedTuple):
    # The source that stands on each.
    sources: dict[int, str]
    documents: int
    length: int
    # Whether a document that was archived but has not been moved yet may count.
    with_archive: bool

    @property
    def numbers(self) -> list[int]:
        return list(self.sources)


class Holders(NamedTuple):
    documents: int
    shelves: list[int]


class Query(NamedTuple):
    shelves: Shelves
    # The terms that may pick a candidate, and those that score it. Some document on `shelves` has each.
    holders: dict[str, Holders]
    sought: dict[str, Sought]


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
    documents, length = sum(row[1] for row in rows), sum(row[2] for row in rows)
    return Shelves({row[0]: row[3] for row in rows}, documents, length, True in archived)


def holders(tx: Transaction, on: Shelves, terms: Collection[str]) -> dict[str, Holders]:
    found: dict[str, Holders] = {}
    # With many shelves, reading a term's few rows beats probing every shelf for it.
    shelf_column = "shelf" if len(on.sources) <= 16 else "+shelf"
    for term, shelf, count in tx.rows(
        "SELECT term, shelf, holders FROM index_terms WHERE term IN (SELECT value FROM json_each(?))"
        f" AND {shelf_column} IN (SELECT value FROM json_each(?))",
        *(list(terms), on.numbers),
    ):
        earlier = found.get(term)
        found[term] = (
            Holders(earlier.documents + count, [*earlier.shelves, shelf])
            if earlier
            else Holders(count, [shelf])
        )
    return found


def prepare(tx: Transaction, on: Shelves, stress: Mapping[str, float]) -> Query:
    found = holders(tx, on, stress)
    kept = {term: found[term] for term in sorted(found, key=lambda term: found[term].documents)[:_MOST_TERMS]}
    sought = {
        term: Sought(term, stress[term] * ranking.weight(each.documents, on.documents))
        for term, each in kept.items()
    }
    return Query(on, kept, sought)


def candidates(
    tx: Transaction, query: Query, most: int, postings: int, condition: Condition | None = None
) -> list[Candidate]:
    """Best first. `postings` bounds the entries read."""
    picking = ranking.rarest({term: each.documents for term, each in query.holders.items()}, postings)
    found = _holding(tx, query, picking, most, condition)
    if len(found) < most and len(picking) < len(query.holders) and (condition or len(found) < most // 8):
        # The rare terms left the list short, so common ones may fill it.
        found = _holding(tx, query, list(query.holders), most, condition)
    return sorted((each for each in scored(tx, query, found) if each.matches), key=_RANK, reverse=True)


def scored(
    tx: Transaction, query: Query, documents: list[int], condition: Condition | None = None
) -> list[Candidate]:
    """Those of `documents` that are on the query's shelves."""
    test, values = condition or ("1", [])
    rows = tx.rows(
        "SELECT n, shelf, terms, at, thread, role, speaker, asks FROM (SELECT value AS document FROM json_each(?))"
        f" CROSS JOIN index_documents ON n = document WHERE {test}",
        *(sorted(documents), *values),
    )
    sources, sought = query.shelves.sources, query.sought
    average = max(query.shelves.length / max(query.shelves.documents, 1), 1.0)
    found = []
    for n, shelf, joined, *facts in rows:
        if shelf in sources:
            matches = ranking.bm25(terms := joined.split(), sought, average)
            found.append(Candidate(n, terms, matches, sum(matches.values()), sources[shelf], *facts))
    return found


def _holding(
    tx: Transaction, query: Query, terms: list[str], most: int, condition: Condition | None
) -> list[int]:
    # Quoted, so that FTS5 never reads a term as syntax. No term holds a quote.
    weights = {
        f'"{index.posting(shelf, term)}"': query.sought[term].weight
        for term in terms
        for shelf in query.holders[term].shelves
    }
    test, values = condition or ("1", [])
    if not query.shelves.with_archive and tx.value("SELECT 1 FROM index_backlog LIMIT 1"):
        test += " AND document NOT IN index_backlog"
    return tx.column(
        "SELECT document FROM ("
        " SELECT index_postings.rowid AS document, sum(term.value) AS weight"
        " FROM json_each(?) AS term CROSS JOIN index_postings WHERE index_postings MATCH term.key GROUP BY 1"
        f") WHERE {test} ORDER BY weight DESC, document DESC LIMIT ?",
        *(weights, *values, most),
    )
