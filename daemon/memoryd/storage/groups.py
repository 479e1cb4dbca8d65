"""Groups: named containers of memories."""

from __future__ import annotations

from memoryd.storage.transaction import Transaction
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import Kind

KNOWLEDGE, CONVERSATIONS = 1, 2


def default_for(tx: Transaction, kind: Kind) -> str:
    return str(
        tx.value("SELECT name FROM groups WHERE n = ?", CONVERSATIONS if kind == "episode" else KNOWLEDGE)
    )


def number(tx: Transaction, name: str) -> int | None:
    found: int | None = tx.value("SELECT n FROM groups WHERE name = ?", " ".join(name.split()))
    return found


def ensure(tx: Transaction, name: str) -> str:
    """The group's name as it is stored. A missing group is created."""
    if not (name := " ".join(name.split())):
        raise invalid("group", "must not be empty")
    if known := tx.value("SELECT name FROM groups WHERE name = ?", name):
        return str(known)
    tx.insert("groups", {"name": name})
    return name
