"""When two texts are the same statement, and how alike they are otherwise.

Only equal text merges: port 6380 and port 6381 are 97% alike by any measure, and are different facts.
"""

from __future__ import annotations

import hashlib
import re
import textwrap
from collections.abc import Collection, Iterable
from functools import lru_cache

from memoryd.rules.text.analysis import is_unspaced, word_weight

# Width alone: NFKC would also turn 10² into 102.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("。"): ord("."), ord("、"): ord(",")}
_SPACE = re.compile(r"(?<=(.)) (?=(.))")
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]*(?= |$)")
_INDENTED = re.compile(r"^([ \t]++)(\S.*)", re.MULTILINE)


def canonical(text: str) -> str:
    """Without differences of width, spacing, a final full stop and a capitalised first word.

    Indentation counts, since it is the meaning of code and of a nested list.
    """
    indented = _INDENTED.findall(textwrap.dedent(text)) if "\n" in text else []
    return "\n".join([_one_line(text), *(indent + _one_line(line) for indent, line in indented)])


def _one_line(text: str) -> str:
    text = " ".join(text.translate(_NARROW).split())
    if not text.isascii():
        text = _SPACE.sub(lambda space: "" if any(map(is_unspaced, space.groups())) else " ", text)
    if text.endswith(".") and text[-2:-1] not in ". /":
        text = text[:-1]
    return text[0].lower() + text[1:] if _CAPITALISED_WORD.match(text) else text


# A write asks twice: to find its equal, and to store it.
@lru_cache(maxsize=2)
def fingerprint(text: str) -> int:
    """Equal for equal statements. It is stored, so it must not change."""
    digest = hashlib.blake2b(_one_line(text).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


def labels_agree(one: str | None, other: str | None) -> bool:
    """Equal words under two keys or two titles are two statements, as under "Allowed" and "Forbidden"."""
    return not (one and other) or one == other


def words(terms: Iterable[str]) -> float:
    return sum(map(word_weight, set(terms)))


def shared_words(one: Collection[str], other: Collection[str]) -> float:
    return words(set(one).intersection(other))


def likeness(one: Collection[str], other: Collection[str]) -> float:
    """From 0 to 1: the share of their words that two lists of terms have in common."""
    return 2 * shared_words(one, other) / (words(one) + words(other) or 1)


def coverage(part: Collection[str], whole: Collection[str]) -> float:
    """From 0 to 1: the share of `part`'s words that `whole` has too."""
    return shared_words(part, whole) / (words(part) or 1)
