"""Finding drafts by their words, and by those of the talk that they came from."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from memoryd.rules.capture import signals
from memoryd.rules.text import analysis
from memoryd.storage.db.transaction import Transaction
from memoryd_protocol.drafts import Draft

_MOST_TERMS = 300
# Of a common word, the latest.
_MOST_HOLDERS = 150
_TOPIC_READ_CHARS = 2_000


def put(tx: Transaction, n: int, draft: Draft) -> None:
    talk = turn(tx, draft.session, draft.turn, _TOPIC_READ_CHARS)
    topic = signals.topic(
        draft.signal, draft.text, talk, turn_before(tx, draft.session, draft.turn, _TOPIC_READ_CHARS)
    )
    own = analysis.terms(" ".join([draft.text, *draft.files]))
    terms = dict.fromkeys(analysis.terms(topic), 0) | dict.fromkeys(own, 1)
    tx.run(
        "INSERT OR REPLACE INTO draft_terms SELECT ?, key, ?, value FROM json_each(?)",
        *(draft.project, n, {term: is_own for term, is_own in terms.items() if analysis.word_weight(term)}),
    )


def holding(tx: Transaction, project: str | None, terms: Iterable[str]) -> dict[int, dict[str, bool]]:
    """By row number, which of `terms` each draft has, and whether as its own."""
    found: defaultdict[int, dict[str, bool]] = defaultdict(dict)
    sql = "SELECT draft, own FROM draft_terms WHERE project = ? AND term = ? ORDER BY draft DESC LIMIT ?"
    known = (
        "SELECT value FROM json_each(?) WHERE EXISTS"
        " (SELECT 1 FROM draft_terms WHERE project = ? AND term = value) LIMIT ?"
    )
    for term in tx.column(known, sorted(terms), project, _MOST_TERMS):
        for n, is_own in tx.rows(sql, project, term, _MOST_HOLDERS):
            found[n][term] = bool(is_own)
    return found


def turn(tx: Transaction, session: str | None, seq: int | None, chars: int) -> list[tuple[str, str]]:
    sql = "SELECT role, substr(text, 1, ?) FROM messages WHERE session = ? AND seq = ? ORDER BY n LIMIT 200"
    return tx.rows(sql, chars, session, seq)


def turn_before(tx: Transaction, session: str | None, seq: int | None, chars: int) -> list[tuple[str, str]]:
    return turn(tx, session, seq_before(tx, session, seq), chars)


def seq_before(tx: Transaction, session: str | None, seq: int | None) -> int | None:
    before: int | None = tx.value("SELECT max(seq) FROM messages WHERE session = ? AND seq < ?", session, seq)
    return before
