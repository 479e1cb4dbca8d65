"""Which function answers each of the store's methods, and whether it needs the writer."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from memoryd.messages import capture as capturing
from memoryd.messages import control, prompting
from memoryd.storage import (
    capture,
    drafts,
    edits,
    events,
    index,
    memories,
    news,
    projects,
    prompts,
    recall,
    writes,
)
from memoryd.storage.transaction import Transaction
from memoryd_protocol import methods
from memoryd_protocol.common import Done, Params
from memoryd_protocol.methods import Method, P, R
from memoryd_protocol.status import Counts


class Operation(NamedTuple):
    method: Method[Any, Any]
    run: Callable[[Transaction, Any], Any]


def _op(method: Method[P, R], run: Callable[[Transaction, P], R]) -> Operation:
    return Operation(method, run)


def _count(tx: Transaction, _: Params) -> Counts:
    counts = index.counts(tx)
    return Counts(
        memories=counts["memories"],
        episodes=counts["episodes"],
        messages=counts["messages"],
        drafts=tx.value("SELECT count(*) FROM drafts WHERE state = 'pending'"),
    )


READS = [
    _op(methods.MEMORY_GET, memories.get),
    _op(methods.MEMORY_HISTORY, memories.history),
    _op(methods.RECALL, recall.recall),
    _op(methods.DRAFT_LIST, drafts.list_some),
    _op(methods.PROJECT_LIST, projects.list_all),
    _op(control.COUNT, _count),
    _op(capturing.NEXT_TURNS, capture.next_turns),
    _op(prompting.OPEN_SECTIONS, prompts.open_sections),
    _op(prompting.GET_NEWS, news.news),
]

WRITES = [
    _op(methods.MEMORY_WRITE, writes.write_one),
    _op(methods.MEMORY_WRITE_MANY, writes.write_many),
    _op(methods.MEMORY_UPDATE, edits.update),
    _op(methods.MEMORY_FORGET, edits.forget),
    _op(methods.MEMORY_RESTORE, edits.restore),
    Operation(methods.TURN_RECORD, events.record),
    Operation(methods.EVENT_RECORD, events.record),
    _op(methods.DRAFT_PROMOTE, drafts.promote),
    _op(methods.DRAFT_DISCARD, drafts.discard),
    _op(methods.PROJECT_UPDATE, projects.update),
    _op(methods.PROJECT_LINK, projects.link),
    _op(methods.PROJECT_SPLIT, projects.split),
    _op(control.PING, lambda tx, _: Done()),
    _op(capturing.PROPOSE, capture.propose),
    _op(capturing.EXPIRE, capture.expire),
    _op(prompting.FREEZE_SECTIONS, prompts.freeze_sections),
    _op(prompting.DELIVER, prompts.deliver),
]
