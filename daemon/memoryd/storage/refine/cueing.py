"""Cues for memories that have none."""

from __future__ import annotations

from collections.abc import Sequence

from memoryd.messages.refining import Outcome, Task, Want
from memoryd.rules.memory import writing
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.refine import queue
from memoryd.storage.refine.queue import Ticket
from memoryd.storage.tables import memories

_BATCH = 20


def has_work(tx: Transaction, want: Want, ticket: Ticket) -> bool:
    return not ticket.memory.cues and queue.is_open(tx, ticket.memory)


def task(tx: Transaction, want: Want, tickets: Sequence[Ticket], failures: int) -> Task:
    tickets = queue.batch(tickets, _BATCH >> 2 * failures)
    return queue.task(tx, "cues", [ticket.memory for ticket in tickets], tickets)


def commit(tx: Transaction, outcome: Outcome) -> None:
    cues = {each.id: each.cues for each in outcome.findings.cued}
    for memory in queue.answered(tx, outcome.target, cues):
        if not memory.cues:
            cued = writing.edited(memory, {"cues": cues[memory.id]}, "refine")
            memories.save(tx, memory, cued, memories.CUED, queue.origin(memory, ""))
