"""Statements from episodes. The model reads the messages behind one, since a summary blurs who said what."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from memoryd.messages.refining import Outcome, Statement, Task, Want
from memoryd.messages.summarising import Source
from memoryd.rules.refine import extracting
from memoryd.rules.summaries import plan
from memoryd.rules.text import sameness, times
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.memory import writes
from memoryd.storage.refine import queue, restating
from memoryd.storage.refine.queue import Ticket
from memoryd.storage.search import similarity
from memoryd.storage.summaries import episodes, stretches
from memoryd.storage.tables import callers, memories, runs
from memoryd.storage.tables.callers import Caller
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import Memory

_MOST_KNOWN = 12


def has_work(tx: Transaction, want: Want, ticket: Ticket) -> bool:
    return _is_open(tx, ticket.memory) and bool(_new_part(tx, ticket.memory))


def task(tx: Transaction, want: Want, tickets: Sequence[Ticket], failures: int) -> Task:
    episode = tickets[0].memory
    new = _new_part(tx, episode)
    day = times.local_date(new[0].at, tx.config.zone)
    of_one_day = [source for source in new if times.local_date(source.at, tx.config.zone) == day]
    sources = list(plan.as_many_as_fit(of_one_day, plan.input_chars(failures)))
    marks = [source.id for source in sources]
    if sources[0].label == "record" and len(sources) == len(new):
        marks += episode.sources
    related = similarity.resembling(
        tx, _caller(tx, episode), "\n".join(each.text for each in sources), _MOST_KNOWN
    )
    # The episode's harness may lend its model, which must not be shown what another harness wrote.
    lent = episode.origin.agent in want.reach.agents and not want.reach.everyone
    known = [memory for memory in related if not lent or memory.origin.agent == episode.origin.agent]
    bare = queue.task(tx, "extract", [episode], tickets)
    return replace(
        bare,
        target=replace(bare.target, marks=marks),
        agents=list({*bare.agents, *(memory.origin.agent for memory in known)}),
        route=stretches.route_of(tx, episode.origin.session),
        memories=known,
        sources=sources,
    )


def commit(tx: Transaction, outcome: Outcome) -> None:
    """The ticket stays until the episode has no new part."""
    target = outcome.target
    for episode in memories.by_ids(tx, target.ids):
        # It may have grown meanwhile; but what was shown must still be there.
        shown = set(target.marks).difference(
            episode.sources if target.marks[0].startswith(episode.id) else ()
        )
        if not (_is_open(tx, episode) and shown <= {source.id for source in _new_part(tx, episode)}):
            runs.decide(tx, episode.id, "stale", "it changed while the model read it")
            return
        queue.note_seen(tx, target.marks)
        if not outcome.findings.statements:
            runs.decide(tx, episode.id, "nothing_new")
        for statement in outcome.findings.statements:
            _write(tx, episode, statement)


def _is_open(tx: Transaction, episode: Memory) -> bool:
    """A checkpoint repeats turns that have episodes of their own."""
    gone = memories.is_withdrawn(episode) or episode.superseded_by or episodes.CHECKPOINT_TAG in episode.tags
    caller = _caller(tx, episode)
    return episode.level in ("event", "session") and not gone and not caller.off and caller.file.auto_sink


def _caller(tx: Transaction, episode: Memory) -> Caller:
    return callers.at_home(tx, episode.project, episode.session)


def _new_part(tx: Transaction, episode: Memory) -> list[Source]:
    unread = queue.unseen(tx, episode.sources)
    if episode.origin.by == "summary" and episodes.is_ours(tx, episode):
        said = stretches.messages_among(tx, unread)
        if said or not unread:
            return said
    lines = {source.id: source for source in _lines(episode)}
    return [lines[mark] for mark in queue.unseen(tx, lines)]


def _lines(episode: Memory) -> Iterator[Source]:
    for line in filter(str.strip, episode.text.splitlines()):
        for start in range(0, len(line), plan.MESSAGE_CHARS):
            text = line[start : start + plan.MESSAGE_CHARS]
            yield Source(
                id=f"{episode.id}:{sameness.fingerprint(text):x}", label="record", text=text, at=episode.at
            )


def _write(tx: Transaction, episode: Memory, statement: Statement) -> None:
    caller = _caller(tx, episode)
    if known := restating.known_as(tx, caller, statement.text, episode.at):
        # Not even warmed: the assistant may only be repeating what memory told it.
        runs.decide(tx, known, "known")
        return
    write = replace(
        extracting.as_write(statement),
        at=episode.at.isoformat(),
        scope="session" if episode.session else None,
    )
    origin = replace(
        queue.origin(episode, f"said by the {statement.said_by}"), session=episode.origin.session
    )
    try:
        writes.write(tx, caller, write, origin, [episode.id], in_project=bool(episode.project))
    except MemorydError as error:
        if error.type != "refused":
            raise
        runs.decide(tx, episode.id, "refused", error.message)
