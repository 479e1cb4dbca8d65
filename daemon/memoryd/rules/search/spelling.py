"""What a word that nothing holds may have been meant as."""

from __future__ import annotations

import re
from string import ascii_lowercase

from memoryd.rules.text import analysis, folding

_WORD = re.compile(r"[a-z0-9]{3,40}")


def words(text: str) -> list[str]:
    return list(dict.fromkeys(_WORD.findall(folding.plain(text))))


def near(word: str) -> list[str]:
    """The terms of the words that are one slip of the hand away. A number is never a slip for another."""
    if not word.isalpha():
        return []
    slips = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        slips |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return list({term for term in analysis.stems(slips) if len(term) > 2})
