"""A provider's own words, made fit for the screen and a run's record."""

from __future__ import annotations

import itertools
import re

from memoryd.rules.secrets.redaction import MASK, redact

_READ_CHARS = 2_000
_SHOWN_CHARS = 400
_KEY_PIECE_CHARS = 8
_PROMPT_PIECE_CHARS = 16


def quotable(said: str, *, key: str = "", prompt: str = "") -> str:
    """One masked line. An echo of the prompt goes too, since erasing a text could not reach it there."""
    text = _one_line(said[:_READ_CHARS])
    if len(key) >= _KEY_PIECE_CHARS:
        text = _without_pieces(text, key, _KEY_PIECE_CHARS, MASK)
    elif key:
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(key)}(?![A-Za-z0-9])", MASK, text)
    text = _without_pieces(redact(text), _one_line(prompt), _PROMPT_PIECE_CHARS, "[…]")
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"


def _one_line(text: str) -> str:
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def _without_pieces(text: str, source: str, length: int, mark: str) -> str:
    starts = [start for start in range(len(text) - length + 1) if text[start : start + length] in source]
    hidden = {start + offset for start in starts for offset in range(length)}
    runs = itertools.groupby(range(len(text)), hidden.__contains__)
    return "".join(mark if is_hidden else "".join(text[at] for at in run) for is_hidden, run in runs)
