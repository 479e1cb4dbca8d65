"""What a query asks for: its terms and their stress, and the days and the speaker that it names."""

from __future__ import annotations

import math
import re
from collections import Counter
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple

from memoryd.rules.search import query_dates
from memoryd.rules.text import analysis, folding

# A query's cost is bounded, whatever its length.
MOST_CHARS = 20_000
DATED_CHARS = 500
# They frame a question, and its answer seldom has them.
FRAMING = frozenset(
    analysis.terms("""
    kind type sort thing many much often long likely might may ever get go make take happen say tell talk
    mention discuss describe remember recall 做 说 聊 讨论 提到 记得 发生 事情 时候
    """)
)
# "What did I work on last Saturday?" names no subject.
_DOINGS = FRAMING.union(analysis.terms("work busy 干 忙 弄 搞 啥 活"))
_FRAMING_STRESS = 0.4
_RELATIVE_DATE_STRESS = 0.1
_CHARACTER_STRESS = 0.9
_REPEAT_STRESS = 0.8
# Of a letter or digit that is only part of a word, as the 8 of k8s is.
_FRAGMENT_STRESS = 0.2
_ASKS_WHEN = re.compile(
    r"^\W*(?:when|how long)\b|\b(?:what|which) (?:day|date|month|year)\b|什么时候|何时|哪一?[天年]|多久"
)
_ROLES = {
    "user": re.compile(r"\bi (?:say|said|tell|told|ask|mention)|我(?:之前|上次)?(?:说|提|问|告诉)"),
    "assistant": re.compile(
        r"\byou (?:say|said|tell|told|suggest|recommend)|你(?:之前|上次)?(?:说|建议|推荐|告诉)"
    ),
}


class Span(NamedTuple):
    """In seconds since 1970."""

    start: float
    end: float
    relative: bool


class Question(NamedTuple):
    text: str
    # How much each term counts, apart from its rarity.
    stress: dict[str, float]
    span: Span | None
    # As in "what did we do last week?"
    only_a_date: bool
    asks_when: bool
    role: str | None
    # Documents that are known to have held in the span, whenever they were said.
    held_then: frozenset[int] = frozenset()


def read(query: str, now: datetime, zone: tzinfo) -> Question:
    query = query[:MOST_CHARS]
    # In a long paste, a date is part of the paste.
    plain = folding.plain(query) if len(query) <= DATED_CHARS else ""
    named = query_dates.find(plain, now.astimezone(zone).date())
    stress = {term: _stress(term, count) for term, count in Counter(analysis.terms(query)).items()}
    if single := {term for term in stress if len(term) == 1 and term.isascii()}:
        stress |= dict.fromkeys(single.difference(analysis.key_terms(query)), _FRAGMENT_STRESS)
    span, only_a_date = None, False
    if named:
        span = Span(midnight(named.first, zone), midnight(named.end, zone), named.relative)
        rest = analysis.terms(plain.replace(named.words, " "))
        only_a_date = all(term in _DOINGS or _is_across_words(term) for term in rest)
        if named.relative:
            for term in set(analysis.terms(named.words)).intersection(stress).difference(rest):
                stress[term] = _RELATIVE_DATE_STRESS
                if term.isdigit():
                    del stress[term]
    role = next((role for role, pattern in _ROLES.items() if pattern.search(plain)), None)
    return Question(query, stress, span, only_a_date, bool(_ASKS_WHEN.search(plain)), role)


def _stress(term: str, count: int) -> float:
    alone = len(term) == 1 and analysis.is_unspaced(term)
    base = _FRAMING_STRESS if term in FRAMING else _CHARACTER_STRESS if alone else 1.0
    return base * (1 + _REPEAT_STRESS * math.log(count))


def _is_across_words(term: str) -> bool:
    """A pair of characters that only neighbours made. What is left of a real word shows in its characters."""
    return len(term) == 2 and analysis.is_unspaced(term)


def midnight(day: date, zone: tzinfo) -> float:
    return datetime.combine(day, time(), zone).timestamp()
