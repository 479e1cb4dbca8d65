"""Whether another text may still hold something that is being erased."""

from __future__ import annotations

from collections.abc import Mapping

from memoryd.rules.search.ranking import idf
from memoryd.rules.text.analysis import is_unspaced, terms, word_weight

# A long word that few texts have, such as a name or a code, gives the erased text away by itself.
_TELLING_CHARS = 7
_TELLING_HOLDERS = 25
_MOST_PROBES = 12


class Scent:
    def __init__(self, holders: Mapping[str, int], documents: int) -> None:
        """`holders` counts, for each term of one erased text, the documents that have it."""
        # As if the store were never tiny, where every word would look rare.
        self._weights = {
            term: word_weight(term) * idf(count, documents + 100) for term, count in holders.items()
        }
        self._telling = {
            term for term, count in holders.items() if _is_telling(term) and count <= _TELLING_HOLDERS
        }

    def probes(self) -> list[str]:
        """Substrings of which a text that holds it has at least one."""
        ranked = sorted(
            self._weights, key=lambda term: (term in self._telling, self._weights[term]), reverse=True
        )
        # The stem of "deploy" is a prefix of it; that of "copy" ends in i.
        return [term.removesuffix("i") or term for term in ranked[:_MOST_PROBES] if self._weights[term]]

    def is_in(self, text: str, *, related: bool = False) -> bool:
        """For a `related` text, such as the turn that a memory came from, any shared word is enough."""
        shared = self._weights.keys() & terms(text)
        weight = sum(self._weights[term] for term in shared)
        return weight > 0 and (
            related or bool(shared & self._telling) or 2 * weight >= sum(self._weights.values())
        )

    def is_all_in(self, text: str) -> bool:
        return bool(self._weights) and self._weights.keys() <= set(terms(text))


def _is_telling(term: str) -> bool:
    return not is_unspaced(term) and (len(term) >= _TELLING_CHARS or (len(term) >= 4 and not term.isalpha()))
