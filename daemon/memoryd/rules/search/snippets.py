"""The part of a long text that matches a query."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from memoryd.rules.secrets.redaction import redact
from memoryd.rules.text import folding

_MOST_PROBES = 24
_MOST_PLACES = 50
_WORD_CHARS = 20
_MARGIN = 300


def probes(weights: Mapping[str, float]) -> dict[str, float]:
    """What to look for in folded text. A stem begins its words, but for the `i` of `happi`."""
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_PROBES]
    return {term.removesuffix("i") if len(term) > 3 else term: weights[term] for term in heaviest}


def snippet(text: str, sought: Mapping[str, float], most: int) -> str:
    """With … where it was cut."""
    if len(text) <= most:
        return text
    plain = folding.plain(text)
    places = sorted((place, probe) for probe in sought for place in _places(plain, probe))
    # The best stretch of two thirds of the room, with the rest around it.
    best, middle, behind, inside = 0.0, 0, 0, Counter[str]()
    for place, probe in places:
        inside[probe] += 1
        while place - places[behind][0] > 2 * most // 3:
            inside[places[behind][1]] -= 1
            behind += 1
        if (weight := sum(sought[each] for each in +inside)) > best:
            best, middle = weight, (places[behind][0] + place + len(probe)) // 2
    start = max(min(middle - most // 2, len(text) - most), 0)
    # The cut could part a secret that was stored under older rules from the label that gives it away.
    around = text[max(start - _MARGIN, 0) : start + most + _MARGIN]
    if redact(around) != around and (safe := redact(text)) != text:
        return snippet(safe, sought, most)
    part = text[start : start + most]
    if start:
        part = "…" + part[part.find(" ", 0, _WORD_CHARS) + 1 or 1 :]
    if start + most < len(text):
        space = part.rfind(" ", -_WORD_CHARS)
        part = part[:space].rstrip() + "…"
    return part


def _places(plain: str, probe: str) -> Iterator[int]:
    place = -1
    for _ in range(_MOST_PLACES):
        if (place := plain.find(probe, place + 1)) < 0:
            return
        yield place
