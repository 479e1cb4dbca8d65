"""Widening a query by synonyms, longer and shorter forms, near spellings and substrings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from memoryd.rules.search import ranking, spelling, synonyms
from memoryd.rules.search.questions import Question
from memoryd.rules.search.ranking import Sought
from memoryd.rules.text import analysis
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.search import candidates
from memoryd.storage.search.candidates import Query, Shelves

_SYNONYM, _FORM, _GUESS = 0.6, 0.5, 0.6
_FORM_CHARS = 4
_MOST_FORMED, _MOST_GUESSED, _MOST_EACH = 8, 3, 8
# While other words match, a short unknown word is likelier a real one than a slip.
_SLIP_CHARS, _LONE_SLIP_CHARS = 6, 4

# A term of the query, the terms that may stand in for it, and how much they count.
_StandIn = tuple[str, tuple[str, ...], float]


def prepare(tx: Transaction, on: Shelves, question: Question) -> Query:
    query = candidates.prepare(tx, on, question.stress)
    listed = synonyms.alternatives(question.stress, tx.settings.recall.synonyms)
    stand_ins = [(phrase[0], other, _SYNONYM * _terms_in(phrase)) for phrase, other in listed]
    stand_ins += _guesses(tx, query, question)
    forms = list(_forms(tx, question))
    found = candidates.holders(tx, on, {term for _, terms, _ in (*stand_ins, *forms) for term in terms})
    for position, (original, terms, share) in enumerate([*stand_ins, *forms]):
        if not all(term in found for term in terms):
            continue
        rarest = min(terms, key=lambda term: found[term].documents)
        if rarest not in query.sought:
            # Never as rare as either alone, since together they are one idea.
            count = found[rarest].documents + (
                query.holders[original].documents if original in query.holders else 0
            )
            weight = share * question.stress.get(original, 1.0) * ranking.weight(count, on.documents)
            query.sought[rarest] = Sought(original, weight, terms if len(terms) > 1 else ())
            # `port` must not find `portfolio`, so a form only adds to what something else has found.
            if position < len(stand_ins):
                query.holders[rarest] = found[rarest]
    return query


def _terms_in(phrase: synonyms.Phrase) -> int:
    """A Chinese word scores by its pairs and by its characters too."""
    return 2 * len(phrase) + 1 if len(phrase[0]) == 2 and analysis.is_unspaced(phrase[0]) else len(phrase)


def _forms(tx: Transaction, question: Question) -> Iterator[_StandIn]:
    """Such as `auth` and `authenticate`."""
    words = [
        term for term in question.stress if len(term) >= _FORM_CHARS and term.isascii() and term.isalpha()
    ]
    for word in words[:_MOST_FORMED]:
        longer = tx.column(
            "SELECT DISTINCT term FROM index_terms WHERE term >= ?1 || 'a' AND term < ?1 || '{' LIMIT ?2",
            *(word, _MOST_EACH),
        )
        shorter = [word[:end] for end in range(_FORM_CHARS, len(word))]
        yield from ((word, (form,), _FORM) for form in (*longer, *shorter))


def _guesses(tx: Transaction, query: Query, question: Question) -> Iterator[_StandIn]:
    unknown = question.stress.keys() - query.holders.keys()
    if not any(map(str.isascii, unknown)):
        return
    words = spelling.words(question.text)
    lost = [(term, word) for term, word in zip(analysis.stems(words), words, strict=True) if term in unknown]
    nothing_matches = not query.holders
    least = _LONE_SLIP_CHARS if nothing_matches else _SLIP_CHARS
    for term, word in [pair for pair in lost if nothing_matches or len(pair[1]) >= least][:_MOST_GUESSED]:
        guesses: Iterable[str] = spelling.near(word) if len(word) >= least else []
        if nothing_matches:
            guesses = [*guesses, *_containing(tx, query.shelves, min(term, word, key=len))]
        yield from ((term, (guess,), _GUESS) for guess in guesses)


def _containing(tx: Transaction, on: Shelves, part: str) -> list[str]:
    return tx.column(
        "SELECT DISTINCT term FROM index_terms WHERE term < '{' AND instr(term, ?) AND term NOT LIKE 'origin:%'"
        " AND +shelf IN (SELECT value FROM json_each(?)) LIMIT ?",
        *(part, on.numbers, 4 * _MOST_EACH),
    )
