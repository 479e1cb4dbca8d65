"""The memories that a session's sections are chosen from."""

from __future__ import annotations

from typing import Any

from memoryd.messages.prompting import Material, Pool
from memoryd.rules import selection
from memoryd.storage import memories
from memoryd.storage.callers import Caller
from memoryd.storage.memories import LIVE
from memoryd.storage.transaction import Transaction
from memoryd_protocol.memories import Memory

_LEAST_CANDIDATES = 40
_SHORTEST_ENTRY_CHARS = 15
# Heat cannot be indexed; the last use stands in for it when the candidates are cut.
_BY_IMPORTANCE = "importance DESC, used_at DESC"


def material(tx: Transaction, caller: Caller) -> Material:
    budgets = tx.settings.prompt
    return Material(
        revision=newest_revision(tx),
        project=caller.project or "",
        core=pool(tx, caller, "pin = 'core' AND about_user = 0", _BY_IMPORTANCE, budgets.memory_chars),
        about_user=pool(tx, caller, "about_user = 1", _BY_IMPORTANCE, budgets.user_chars),
    )


def fits(tx: Transaction, caller: Caller, memory: Memory) -> bool:
    if not selection.is_core(memory, tx.settings.prompt):
        return True
    chosen = selection.select(material(tx, caller), tx.settings.prompt)
    return any(memory.text == each.text for choice in chosen.values() for each in choice.chosen)


def newest_revision(tx: Transaction) -> int:
    return int(tx.value("SELECT seq FROM sqlite_sequence WHERE name = 'revisions'") or 0)


def pool(tx: Transaction, caller: Caller, condition: str, order: str, chars: int, *values: Any) -> Pool:
    """The first few in `order`, and then, since those may all be too long, the first few that could fit."""
    visible, owners = caller.sees()
    most = max(_LEAST_CANDIDATES, chars // _SHORTEST_ENTRY_CHARS // 4)
    where, values = f"{visible} AND {LIVE} AND {condition}", (*owners, *values)
    first = memories.select(tx, f"{where} ORDER BY {order} LIMIT ?", *values, most + 1)
    if len(first) <= most:
        return Pool(memories=first)
    if sum(len(memory.text) for memory in first if len(memory.text) <= chars) < 2 * chars:
        short = memories.select(
            tx, f"{where} AND length(text) <= ? ORDER BY {order} LIMIT ?", *values, chars, 4 * most
        )
        first = list({memory.id: memory for memory in (*first, *short)}.values())
    return Pool(memories=first, more=True)
