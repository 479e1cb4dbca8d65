"""The Chinese and English dictionary that `hatch_build.py` compiles. It is read from disk, a few entries at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

import apsw

from memoryd.rules.text import translation
from memoryd.rules.text.translation import Entries, Word
from memoryd.storage.db.transaction import bindable

_ONE_READER = threading.Lock()


@lru_cache(maxsize=64)
def translated(text: str) -> list[Word]:
    return translation.words(text, entries)


def entries(sources: Iterable[str]) -> Entries:
    sql = "SELECT source, targets FROM entries WHERE source IN (SELECT value FROM json_each(?))"
    with _ONE_READER:
        return dict(_connection().execute(sql, [bindable(list(sources))]))


@cache
def _connection() -> apsw.Connection:
    uri = f"{Path(__file__).with_suffix('.db').as_uri()}?immutable=1"
    db = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
    db.pragma("cache_size", -256)
    return db
