"""A recall's filters as SQL."""

from __future__ import annotations

from typing import Any

from memoryd.rules.memory.writing import SYSTEM_TAG_PREFIX
from memoryd.rules.text import times
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.search.candidates import Condition
from memoryd.storage.search.past import Past
from memoryd.storage.tables import groups
from memoryd_protocol.recall import Recall, Source


class Conditions:
    def __init__(self) -> None:
        self._tests: list[str] = []
        self.values: list[Any] = []

    def add(self, test: str, *values: Any) -> None:
        self._tests.append(test)
        self.values += values

    def add_stated(self, wanted: dict[str, Any]) -> None:
        """Each expression must equal its value, unless that is None."""
        for expression, value in wanted.items():
            if value is not None:
                self.add(f"{expression} = ?", value)

    def __bool__(self) -> bool:
        return bool(self._tests)

    def __str__(self) -> str:
        return " AND ".join(self._tests) or "1"


def sources(params: Recall) -> set[Source]:
    """A filter on what only memories have leaves messages out."""
    chosen: set[Source] = set(params.sources or ("memories", "episodes", "messages"))
    labelled = params.kind or params.level or params.tags or params.group or params.pin or params.own_scope
    put_away = params.hidden or params.state == "archived"
    judged = params.confirmed is not None or params.untagged is not None
    return chosen - {"messages"} if labelled or put_away or judged else chosen


def on_documents(tx: Transaction, params: Recall, past: Past | None = None) -> Condition | None:
    if not (memories := on_memories(tx, params, past)):
        return None
    messages = on_messages(tx, params, past)
    test = (
        f"CASE document % 2 WHEN 0 THEN EXISTS (SELECT 1 FROM memories WHERE n = document / 2 AND {memories})"
        f" ELSE EXISTS (SELECT 1 FROM messages WHERE n = document / 2 AND {messages}) END"
    )
    return test, [*memories.values, *messages.values]


def on_messages(tx: Transaction, params: Recall, past: Past | None = None) -> Conditions:
    conditions = _shared(tx, params, "messages", past.on_messages() if past else None)
    conditions.add_stated({"session": params.from_session, "seq": params.turn})
    return conditions


def on_memories(tx: Transaction, params: Recall, past: Past | None = None) -> Conditions:
    conditions = _shared(tx, params, "memories", past.on_memories() if past else None)
    if params.kind:
        kinds = [params.kind] if isinstance(params.kind, str) else params.kind
        conditions.add("kind IN (SELECT value FROM json_each(?))", kinds)
    conditions.add_stated(
        {
            "level": params.level,
            "scope": params.own_scope,
            "pin": params.pin,
            "state": params.state,
            "hidden": params.hidden,
            "confirmed": params.confirmed,
            "(tags = '[]')": params.untagged,
            "origin ->> 'session'": params.from_session,
            "origin ->> 'turn'": params.turn,
        }
    )
    if params.group:
        conditions.add("group_n = ?", groups.number(tx, params.group))
    for tag in params.tags or ():
        if (tag := tag.strip()).casefold().startswith(SYSTEM_TAG_PREFIX):
            conditions.add("origin ->> 'by' = ?", tag.casefold().removeprefix(SYSTEM_TAG_PREFIX))
        else:
            conditions.add("EXISTS (SELECT 1 FROM json_each(tags) WHERE value = ? COLLATE NOCASE)", tag)
    return conditions


def _shared(tx: Transaction, params: Recall, table: str, held: Condition | None) -> Conditions:
    conditions = Conditions()
    if held:
        conditions.add(held[0], *held[1])
    if params.id:
        conditions.add("id = ?", tx.with_prefix(table, params.id))
    if params.since:
        conditions.add("at >= ?", times.instant(params.since, tx.config.zone))
    if params.until:
        conditions.add("at <= ?", times.last_instant(params.until, tx.config.zone))
    return conditions
