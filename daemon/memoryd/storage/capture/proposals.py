"""The store's side of draft capture: turns are read by a durable cursor, and drafts commit with the new one."""

from __future__ import annotations

from datetime import timedelta
from itertools import groupby

from msgspec.structs import replace

from memoryd.messages.capture import ArrivedTurn, Backlog, Proposal, Proposals
from memoryd.rules.capture import drafts as capturing
from memoryd.rules.text.sameness import fingerprint
from memoryd.storage.capture import drafts
from memoryd.storage.db.transaction import Transaction, new_id, unpacked
from memoryd.storage.search import similarity
from memoryd.storage.tables import callers, memories, removed
from memoryd.storage.tables.callers import Caller
from memoryd_protocol import notices
from memoryd_protocol.common import Params
from memoryd_protocol.memories import Memory, Origin

_CURSOR = "cursor.draft-capture"
_TURNS_AT_ONCE, _CHARS_AT_ONCE = 32, 200_000


def next_turns(tx: Transaction, _: Params) -> Backlog:
    arrivals = tx.column(
        "SELECT n FROM events WHERE n > ? ORDER BY n LIMIT ?", tx.meta(_CURSOR) or 0, _TURNS_AT_ONCE
    )
    # An instruction in an imported conversation may be years out of date.
    live = "(SELECT run FROM events WHERE events.n = event) IS NULL"
    said = f"SELECT role, text FROM messages WHERE event = ? AND {live} ORDER BY n"
    turns, chars = list[ArrivedTurn](), 0
    for n in arrivals:
        turns.append(ArrivedTurn(arrival=n, messages=(messages := tx.rows(said, n))))
        if (chars := chars + sum(len(text) for _, text in messages)) >= _CHARS_AT_ONCE:
            break
    return Backlog(generation=tx.meta("generation"), turns=turns)


def propose(tx: Transaction, params: Proposals) -> int:
    if params.generation != tx.meta("generation"):
        return 0
    cursor = tx.meta(_CURSOR) or 0
    for arrival, proposals in groupby(params.proposals, lambda proposal: proposal.arrival):
        if arrival > cursor:
            _draft_from_turn(tx, arrival, list(proposals))
    tx.set_meta(_CURSOR, max(cursor, params.through))
    return len(tx.notices.get(notices.DRAFT_CHANGED, ()))


def expire(tx: Transaction, _: Params) -> int:
    expired = tx.column(
        "UPDATE drafts SET state = 'expired' WHERE state = 'pending' AND signal != ? AND created_at < ? RETURNING id",
        *(capturing.STANDING, tx.now - timedelta(days=tx.settings.capture.draft_days)),
    )
    tx.notices[notices.DRAFT_CHANGED] += expired
    return len(expired)


def _draft_from_turn(tx: Transaction, arrival: int, proposals: list[Proposal]) -> None:
    turn = tx.rows("SELECT project, session, seq, at, tools FROM events WHERE n = ?", arrival)
    for project, session, seq, at, tools in turn:
        caller = callers.in_project(tx, project, session)
        if not caller.file.auto_sink:
            return
        saved = _saved_during(tx, session, seq, anonymously=capturing.wrote(unpacked(tools)))
        texts = [" ".join([memory.title, memory.text, *memory.cues]) for memory in saved]
        for asked_for in (
            saved[n] for n in capturing.accounted(proposals, texts).values() if not saved[n].confirmed
        ):
            origin = Origin(by="person", session=session, turn=seq, reason="the user asked for it")
            memories.save(tx, asked_for, replace(asked_for, confirmed=True), "updated", origin)
        # A message may have been removed since it was read.
        unwanted = {row["role"] for row in removed.chosen_in_turn(tx, session, seq)}
        for proposal in capturing.unsaved(proposals, texts, unpacked(tools)):
            if proposal.role not in unwanted and not _is_known(tx, caller, proposal):
                draft = {
                    "id": new_id(),
                    "text": proposal.text,
                    "signal": proposal.signal,
                    "role": proposal.role,
                }
                where = {"project": project, "session": session, "turn": seq, "at": at, "created_at": tx.now}
                tx.insert(
                    "drafts", draft | where | {"state": "pending", "fingerprint": fingerprint(proposal.text)}
                )
                tx.notices[notices.DRAFT_CHANGED].append(draft["id"])


def _saved_during(tx: Transaction, session: str, seq: int, *, anonymously: bool) -> list[Memory]:
    began = tx.value(
        "SELECT min(at, arrived_at) FROM events WHERE session = ? AND topic = 'turn.end' AND seq < ?"
        " ORDER BY seq DESC LIMIT 1",
        *(session, seq),
    )
    ids = tx.column(
        "SELECT memory FROM revisions WHERE session = ? AND at >= ? LIMIT 200", session, began or 0
    )
    if anonymously and not ids:
        # A write through MCP names no session.
        latest = "SELECT memory, session, at FROM revisions ORDER BY n DESC LIMIT 20"
        ids = tx.column(f"SELECT memory FROM ({latest}) WHERE session IS NULL AND at >= ?", began or 0)
    return [
        memory for memory in memories.by_ids(tx, ids) if memory.state == "active" and memory.kind != "episode"
    ]


def _is_known(tx: Transaction, caller: Caller, proposal: Proposal) -> bool:
    mark = fingerprint(proposal.text)
    states = tx.column(
        "SELECT state FROM drafts WHERE fingerprint = ? AND +project = ?", mark, caller.project
    )
    # What was discarded or forgotten comes back only if the user says it again.
    if "pending" in states or (states and proposal.role == "assistant"):
        return True
    visible, owners = caller.sees()
    equal = tx.column(
        f"SELECT state FROM memories WHERE fingerprint = ? AND kind != 'episode' AND +{visible}",
        mark,
        *owners,
    )
    if proposal.role == "user":
        return "active" in equal
    pending = drafts.select(tx, "state = 'pending' AND project = ? ORDER BY n DESC LIMIT 50", caller.project)
    known = [memory.text for memory in similarity.resembling(tx, caller, proposal.text)]
    return bool(equal) or capturing.is_echo(proposal.text, [*known, *(draft.text for draft in pending)])
