"""Folding characters that people use for one another."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable

import opencc

VERSION = opencc.__version__
_to_simplified = opencc.OpenCC("t2s").convert


class _Table(dict[int, str]):
    """For `str.translate`. Each character is folded alone, so that a word folds alike in any sentence."""

    def __init__(self, fold: Callable[[str], str]) -> None:
        self._fold = fold

    def __missing__(self, code: int) -> str:
        folded = self._fold(chr(code))
        self[code] = folded = folded if len(folded) == 1 else chr(code)
        return folded


def _simple(character: str) -> str:
    return str(_to_simplified(character)) if "\u3400" <= character <= "\u9fff" else character


def _plain(character: str) -> str:
    narrow = unicodedata.normalize("NFKC", character)
    return _simple(narrow) if narrow >= "\u3000" else unicodedata.normalize("NFD", narrow)[:1].lower()


_SIMPLIFIED, _PLAIN = _Table(_simple), _Table(_plain)


def simplified(text: str) -> str:
    return text if text.isascii() else text.translate(_SIMPLIFIED)


def plain(text: str) -> str:
    """Without width, case, accents and traditional forms, and with every character in its place."""
    return text.translate(_PLAIN)
