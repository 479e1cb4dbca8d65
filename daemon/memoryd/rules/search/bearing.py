"""How much a draft bears on a request.

The bar is far lower than a memory's. A draft is a sentence that was worth keeping, and a later request seldom has
more than one word in common with it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from memoryd.rules.search import ranking, relevance, synonyms
from memoryd.rules.search.relevance import Message, Word
from memoryd.rules.text import translation
from memoryd.rules.text.translation import Phrase

# In words that only one message has.
LEAST = 0.4
# Of the best one's score.
LEAST_SHARE = 0.3
_OF_TOPIC = 0.6
_SYNONYM = 0.7
_TRANSLATED, _LEAST_SENSE = 0.9, 0.6
_VERB, _WORKADAY = 0.2, 0.45


class Request:
    def __init__(
        self,
        message: Message,
        own_synonyms: tuple[tuple[str, ...], ...],
        translated: Iterable[translation.Word],
    ) -> None:
        self._words = message.passages[0] if message.passages else []
        asked = {term for word in self._words for term in word.terms}
        # For each of its terms, the ways to say it and how much each counts.
        self._ways: dict[str, dict[Phrase, float]] = {term: {(term,): 1.0} for term in asked}
        for phrase, other in synonyms.alternatives(asked, own_synonyms):
            self._ways[phrase[0]].setdefault(other, _SYNONYM)
        for word in translation.sure(translated, _LEAST_SENSE):
            for term in asked.intersection(word.terms):
                for sense, weight in word.senses.items():
                    self._ways[term][sense] = max(_TRANSLATED * weight, self._ways[term].get(sense, 0))
        self.terms = {term for ways in self._ways.values() for way in ways for term in way}

    def scorer(self, holders: Mapping[str, int], documents: int) -> Callable[[Mapping[str, bool]], float]:
        """It takes the terms that a draft has, each with whether it is the draft's own."""
        documents += relevance.IMAGINED_DOCUMENTS
        unique = ranking.idf(1, documents)

        def worth(word: Word, way: Phrase) -> float:
            rarity = ranking.idf(max(1, min(holders.get(term, 0) for term in way)), documents) / unique
            plainness = _VERB if word.verb else _WORKADAY if relevance.is_workaday(word) else 1.0
            return word.size * rarity * plainness

        ways: defaultdict[str, list[tuple[int, Phrase, float]]] = defaultdict(list)
        for place, word in enumerate(self._words):
            for way, share in (each for term in word.terms for each in self._ways[term].items()):
                ways[way[0]].append((place, way, share * worth(word, way)))

        def score(held: Mapping[str, bool]) -> float:
            best: dict[int, float] = {}
            for term, is_own in held.items():
                for place, way, points in ways.get(term, ()):
                    if all(map(held.__contains__, way)):
                        best[place] = max(best.get(place, 0), points * (1.0 if is_own else _OF_TOPIC))
            return sum(best.values())

        return score
