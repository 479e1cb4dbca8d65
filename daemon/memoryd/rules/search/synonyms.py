"""Words that people ask with in place of one another. They widen a query, so the index never depends on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache

from memoryd import cues
from memoryd.rules.text import analysis
from memoryd.rules.text.translation import Phrase


def alternatives(terms: Collection[str], own: tuple[tuple[str, ...], ...]) -> Iterator[tuple[Phrase, Phrase]]:
    """Each word among `terms` that has synonyms, with one of them."""
    table = _table(own)
    for term in terms:
        for phrase, others in table.get(term, ()):
            if all(each in terms for each in phrase):
                yield from ((phrase, other) for other in others if not all(each in terms for each in other))


@lru_cache(maxsize=2)
def _table(own: tuple[tuple[str, ...], ...]) -> dict[str, list[tuple[Phrase, list[Phrase]]]]:
    # Across the languages, ours are translations.
    built_in = (
        [word for word in group if word.isascii() == is_english]
        for group in cues.synonyms()
        for is_english in (True, False)
    )
    table = defaultdict(list)
    for words in (*built_in, *own):
        phrases = list(dict.fromkeys(filter(None, map(analysis.key_terms, words))))
        for phrase in phrases:
            table[phrase[0]].append((phrase, phrases))
    return table
