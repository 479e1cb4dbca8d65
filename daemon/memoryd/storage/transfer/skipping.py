"""Leaving a record out of an import. What it wrote is not rolled back, so checks come before changes."""

from __future__ import annotations

from datetime import datetime

from memoryd.storage.db.transaction import Transaction
from memoryd.storage.tables import erased_ids

ALREADY_HERE = "it is already here"
_ERASED = "it was erased here"


class SkipError(Exception):
    """The record is left out. The message is the reason, and quotes nothing of it."""


def refuse_if_erased(tx: Transaction, *ids: str | None) -> None:
    if erased_ids.has_any(tx, ids):
        raise SkipError(_ERASED)


def refuse_if_said_in_erased(
    tx: Transaction, session: str | None, at: datetime, *, even_if_undated: bool = True
) -> None:
    if session and erased_ids.covers(tx, session, at, even_if_undated=even_if_undated):
        raise SkipError(_ERASED)
