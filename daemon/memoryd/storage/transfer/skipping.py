"""Leaving a record out of an import. What it wrote is not rolled back, so checks come before changes."""

from __future__ import annotations

from memoryd.storage.transaction import Transaction

ALREADY_HERE = "it is already here"


class SkipError(Exception):
    """The record is left out. The message is the reason, and quotes nothing of it."""


def refuse_if_erased(tx: Transaction, *ids: str | None) -> None:
    if tx.value("SELECT 1 FROM erased WHERE id IN (SELECT value FROM json_each(?))", ids):
        raise SkipError("it was erased here")
