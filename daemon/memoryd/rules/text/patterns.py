"""Patterns for words in both languages."""

from __future__ import annotations

import re
from typing import Any, cast


class _Deferred:
    """Compiled at first use, since all of them together would take a tenth of the daemon's start."""

    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self._source, re.IGNORECASE | re.ASCII), name))
        return found


def compiled(source: str) -> re.Pattern[str]:
    """Compile with a space meaning a space, and line breaks with their indentation meaning nothing.

    ASCII mode makes `\\b` fire between a CJK character and a Latin letter.
    """
    return cast(re.Pattern[str], _Deferred(re.sub(r"\n *", "", source).replace("'", "['’]")))
