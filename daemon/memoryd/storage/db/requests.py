"""A retry of a change is applied once."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

from msgspec.structs import replace

from memoryd.storage.db.transaction import Transaction, bindable, unpacked
from memoryd_protocol import codec
from memoryd_protocol.common import Change
from memoryd_protocol.errors import MemorydError

C = TypeVar("C", bound=Change)
_KEPT = timedelta(days=1)


def is_known(tx: Transaction, change: Change) -> bool:
    return bool(
        tx.value("SELECT 1 FROM requests WHERE id = ? AND at >= ?", change.request_id, tx.now - _KEPT)
    )


def apply_once(method: str, operation: Callable[[Transaction, C], Any], tx: Transaction, change: C) -> Any:
    if change.request_id is None:
        return operation(tx, change)
    request = codec.encode_request(method, replace(change, request_id=None))
    digest = hashlib.blake2b(request, digest_size=16).digest()
    tx.run("DELETE FROM requests WHERE at < ?", tx.now - _KEPT)
    for earlier, result in tx.rows("SELECT digest, result FROM requests WHERE id = ?", change.request_id):
        if earlier != digest:
            raise MemorydError("conflict", "request_id: was already used for another request", "request_id")
        return unpacked(result)
    result = operation(tx, change)
    tx.insert(
        "requests", {"id": change.request_id, "digest": digest, "at": tx.now, "result": bindable(result)}
    )
    return result
