"""Failed tries at a piece of model work, so that it is neither dropped nor retried for ever."""

from __future__ import annotations

from datetime import timedelta

from memoryd.messages.summarising import Failure
from memoryd.storage.transaction import Transaction
from memoryd_protocol.common import Done


def failures(tx: Transaction, key: str) -> int:
    return int(tx.value("SELECT failures FROM attempts WHERE key = ?", key) or 0)


def is_resting(tx: Transaction, key: str) -> bool:
    return bool(tx.value("SELECT 1 FROM attempts WHERE key = ? AND retry_at > ?", key, tx.now))


def note_failure(tx: Transaction, params: Failure) -> Done:
    before = failures(tx, params.key)
    wait = timedelta(seconds=tx.settings.model.retry_seconds * 2 ** min(before, 10))
    tx.run("INSERT OR REPLACE INTO attempts VALUES (?, ?, ?)", params.key, before + 1, tx.now + wait)
    return Done()


def clear(tx: Transaction, key: str) -> None:
    tx.run("DELETE FROM attempts WHERE key = ?", key)
