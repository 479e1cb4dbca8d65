"""How much a draft bears on a request.

The bar is far lower than a memory's. A draft is a sentence that was worth keeping, and a later request seldom has
more than one word in common with it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

from memoryd.rules.search import ranking, relevance, synonyms
from memoryd.rules.search.relevance import Message, Word

# In words that only one message has.
LEAST = 0.4
# Of the best one's score.
LEAST_SHARE = 0.3
_OF_TOPIC = 0.6
_SYNONYM = 0.7
_VERB, _WORKADAY = 0.2, 0.45


class Request:
    def __init__(self, message: Message, own_synonyms: tuple[tuple[str, ...], ...]) -> None:
        self._words = message.passages[0] if message.passages else []
        asked = {term for word in self._words for term in word.terms}
        self._stand_ins: dict[str, list[str]] = {}
        for phrase, other in synonyms.alternatives(asked, own_synonyms):
            self._stand_ins.setdefault(phrase[0], []).append(other[0])
        self.terms = asked.union(*self._stand_ins.values())

    def scorer(self, holders: Mapping[str, int], documents: int) -> Callable[[Mapping[str, bool]], float]:
        """It takes the terms that a draft has, each with whether it is the draft's own."""
        documents += relevance.IMAGINED_DOCUMENTS
        unique = ranking.idf(1, documents)

        def worth(word: Word, term: str, held: Mapping[str, bool]) -> float:
            rarity = ranking.idf(max(1, holders.get(term, 0)), documents) / unique
            plainness = _VERB if word.verb else _WORKADAY if relevance.is_workaday(word) else 1.0
            share = (1.0 if held[term] else _OF_TOPIC) * (1.0 if term in word.terms else _SYNONYM)
            return word.size * rarity * plainness * share

        def score(held: Mapping[str, bool]) -> float:
            return sum(
                max(
                    (worth(word, term, held) for term in self._ways_to_say(word) if term in held), default=0.0
                )
                for word in self._words
            )

        return score

    def _ways_to_say(self, word: Word) -> list[str]:
        return [*word.terms, *(other for term in word.terms for other in self._stand_ins.get(term, ()))]
