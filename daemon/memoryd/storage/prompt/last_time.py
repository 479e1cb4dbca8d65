"""The project's last conversation with substance: its summary if a model or an agent wrote one, else its words."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from memoryd.messages.prompting import LastTime
from memoryd.rules.prompt.withholding import Withheld
from memoryd.rules.summaries import recap
from memoryd.rules.summaries.recap import Exchange
from memoryd.storage.db.transaction import Transaction, moment
from memoryd.storage.tables import memories
from memoryd.storage.tables.callers import Caller
from memoryd_protocol.memories import Memory

# A scheduler may have polled all weekend.
_MOST_CONVERSATIONS = 200
_MESSAGES_AT_EACH_END = 30
_READ_CHARS = 8_000


def find(tx: Transaction, caller: Caller, withheld: Withheld) -> LastTime | None:
    owner = f"project:{caller.project}"
    # A roll-up is no conversation; what it rolled up still is.
    recent = memories.select(
        tx, "owner = ? AND kind = 'episode' AND level IN ('event', 'session') ORDER BY at DESC LIMIT 8", owner
    )
    put_away = [each for each in recent if memories.is_withdrawn(each) or each.superseded_by]
    # Where an episode was put away, its messages must not take its place.
    passed_over = {caller.session, *withheld.sessions, *(each.origin.session for each in put_away)} - {None}
    spoken = None
    for last in _conversations(tx, owner, passed_over):
        turns = _turns(tx, owner, last.session)
        is_taken_back = any(withheld.covers(text, last.at) for turn in turns for text in turn)
        if not is_taken_back and (told := recap.of(turns)):
            spoken = LastTime(at=last.at, agent=last.agent, session=last.session, **told._asdict())
            break
        passed_over.add(last.session)
    usable = (each for each in recent if each not in put_away and each.origin.session not in passed_over)
    episode = next(filter(None, map(withheld.cleared, usable)), None)
    if episode and (spoken is None or _says_more(tx, episode, spoken)):
        return LastTime(at=episode.at, agent=episode.origin.agent, episode=episode)
    return spoken


def _says_more(tx: Transaction, episode: Memory, spoken: LastTime) -> bool:
    """A summary by rules only quotes the same messages, small talk and all."""
    by_rules = episode.origin.by == "summary" and tx.value(
        "SELECT 1 FROM summaries WHERE episode = ? AND mode = 'rules'", episode.id
    )
    return not by_rules and (episode.origin.session == spoken.session or episode.at >= spoken.at)


def _conversations(tx: Transaction, owner: str, passed_over: set[str | None]) -> Iterator[LastTime]:
    """The latest first. The caller adds each that it does not want to `passed_over`."""
    before = float("inf")
    for _ in range(_MOST_CONVERSATIONS):
        rows = tx.rows(
            "SELECT session, at, (SELECT agent FROM events WHERE events.n = event) FROM messages WHERE owner = ?"
            " AND at <= ? AND session NOT IN (SELECT value FROM json_each(?)) ORDER BY at DESC, n DESC LIMIT 1",
            *(owner, before, list(passed_over)),
        )
        if not rows:
            return
        [(session, before, agent)] = rows
        yield LastTime(at=moment(before), agent=agent, session=session)


def _turns(tx: Transaction, owner: str, session: str | None) -> list[Exchange]:
    said = (
        "SELECT seq, n, role, substr(text, 1, ?1) FROM messages WHERE session = ?2 AND +owner = ?3 ORDER BY"
    )
    rows = tx.rows(
        f"SELECT * FROM ({said} seq, n LIMIT ?4) UNION SELECT * FROM ({said} seq DESC, n DESC LIMIT ?4) ORDER BY 1, 2",
        *(_READ_CHARS, session, owner, _MESSAGES_AT_EACH_END),
    )
    last_of_role = (
        {role: text for _, _, role, text in turn} for _, turn in groupby(rows, lambda row: row[0])
    )
    return [Exchange(turn.get("user", ""), turn.get("assistant", "")) for turn in last_of_role]
