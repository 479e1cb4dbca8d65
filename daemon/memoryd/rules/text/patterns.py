"""Patterns for words in both languages."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any, cast

from memoryd import cues


class _Deferred:
    """Compiled at first use, since all of them together would take a tenth of the daemon's start."""

    def __init__(self, source: Callable[[], str]) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        source = re.sub(r"\n *", "", self._source()).replace("'", "['’]")
        setattr(self, name, found := getattr(re.compile(source, re.IGNORECASE | re.ASCII), name))
        return found


def compiled(source: str) -> re.Pattern[str]:
    """Compile with a space meaning a space, and line breaks with their indentation meaning nothing.

    ASCII mode makes `\\b` fire between a CJK character and a Latin letter.
    """
    return cast(re.Pattern[str], _Deferred(lambda: source))


@cache
def cue(name: str) -> re.Pattern[str]:
    """One of `memoryd/cues/`."""
    return cast(re.Pattern[str], _Deferred(lambda: cues.source(name)))


def has(name: str, text: str) -> bool:
    return cue(name).search(text) is not None
