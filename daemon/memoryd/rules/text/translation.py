"""The words of a text, each with what Chinese or English would say for it."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from memoryd import cues
from memoryd.rules.text import analysis, folding
from memoryd.rules.text.stopwords import STOP_CHARACTERS, STOPWORDS

# The terms that a text must all have to hold a word.
Phrase = tuple[str, ...]
# From a Chinese word, or one or two English terms, to its translations: each, and then its weight in percent.
Entries = Mapping[str, str]

_READ_CHARS = 1_000
_LONGEST_WORD = 4
_HAN = re.compile(r"[\u3400-\u9fff]+")
# Of the dictionary's senses, for a word that developers use in a sense of their own.
_BESIDE_OURS = 0.85
# A character is oftener part of another word than a word.
_CHARACTER = 0.5


class Word(NamedTuple):
    text: str
    terms: Phrase
    # With weights up to 1.
    senses: dict[Phrase, float]


class Bridge:
    """Reads the terms of a text in the other language as those of `words`."""

    def __init__(self, words: Iterable[Word]) -> None:
        self._ways: defaultdict[str, list[tuple[Phrase, Word]]] = defaultdict(list)
        for word in words:
            for sense in word.senses:
                self._ways[sense[0]].append((sense, word))

    def meant(self, terms: Collection[str]) -> dict[str, float]:
        """The terms of the words that `terms` translate, each with how surely, up to 1."""
        found: defaultdict[str, float] = defaultdict(float)
        for sense, word in (way for term in terms for way in self._ways.get(term, ())):
            if all(term in terms for term in sense):
                # The two words of "parking space" each weigh less than the whole.
                found.update(
                    {term: min(math.hypot(found[term], word.senses[sense]), 1) for term in word.terms}
                )
        return found


def words(text: str, look_up: Callable[[Iterable[str]], Entries]) -> list[Word]:
    if len(text) > _READ_CHARS:
        text = f"{text[: _READ_CHARS // 2]}\n{text[-_READ_CHARS // 2 :]}"
    runs = _HAN.findall(folding.simplified(text))
    english = [term for term in analysis.terms(_HAN.sub(" ", text)) if term.isalpha() and len(term) > 1]
    english += map(" ".join, pairwise(english[:]))
    parts = (
        run[start : start + length]
        for run in runs
        for start in range(len(run))
        for length in range(1, _LONGEST_WORD + 1)
    )
    entries = look_up({*english, *parts})
    sources = dict.fromkeys([*english, *(word for run in runs for word in _cut(run, entries))])
    return [_word(each, entries.get(each, "")) for each in sources if entries.get(each) or each in _ours()]


def sure(found: Iterable[Word], least: float) -> list[Word]:
    """With only the senses that weigh so much."""
    kept = (
        word._replace(senses={sense: weight for sense, weight in word.senses.items() if weight >= least})
        for word in found
    )
    return [word for word in kept if word.senses]


def _cut(run: str, entries: Entries) -> Iterator[str]:
    """By longest match."""
    start = 0
    while start < len(run):
        longer = (run[start : start + length] for length in range(_LONGEST_WORD, 1, -1))
        word = next((each for each in longer if each in entries or each in _ours()), run[start])
        if word not in STOPWORDS and not STOP_CHARACTERS.issuperset(word):
            yield word
        start += len(word)


@lru_cache(maxsize=512)
def _word(source: str, entry: str) -> Word:
    ours, fields = _ours().get(source, ()), entry.split()
    senses = dict.fromkeys(ours, 1.0)
    for target, percent in zip(fields[::2], fields[1::2], strict=True):
        share = (_BESIDE_OURS if ours else 1) * (_CHARACTER if 1 in (len(source), len(target)) else 1)
        senses.setdefault(_terms(target), share * int(percent) / 100)
    return Word(source, _terms(source), senses)


def _terms(word: str) -> Phrase:
    if not analysis.is_unspaced(word):
        return tuple(word.split())
    return tuple(map(str.__add__, word, word[1:])) or (word,)


@cache
def _ours() -> dict[str, list[Phrase]]:
    table: defaultdict[str, list[Phrase]] = defaultdict(list)
    for group in cues.synonyms():
        english = list(filter(None, (analysis.key_terms(word) for word in group if word.isascii())))
        for word in (word for word in group if not word.isascii()):
            table[word] += english
            for phrase in english:
                table[" ".join(phrase)].append(_terms(word))
    return dict(table)
