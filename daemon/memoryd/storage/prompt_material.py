"""What a session's sections are chosen from. Each query is bounded, however much is stored."""

from __future__ import annotations

from typing import Any

from memoryd.messages.prompting import Grounds, Listing, Material, Pool
from memoryd.rules.prompt import loaded_files, selection
from memoryd.storage import group_lists, groups, knowledge, last_time, memories
from memoryd.storage.callers import Caller
from memoryd.storage.memories import LIVE
from memoryd.storage.transaction import Transaction, marks
from memoryd_protocol.memories import Memory

_LEAST_CANDIDATES = 24
_USUAL_ENTRY_CHARS = 100
# Heat cannot be indexed; the last use stands in for it when the candidates are cut.
_BY_IMPORTANCE = "importance DESC, used_at DESC"
_BY_PRIORITY = "priority DESC, importance DESC, confirmed DESC, at DESC"
# Takes `loaded.tag(agent)`. In the query, so that a long file cannot crowd out the other candidates.
NOT_LOADED = "NOT EXISTS (SELECT 1 FROM json_each(tags) WHERE lower(value) = ?)"


def grounds(tx: Transaction, caller: Caller, agent: str | None) -> Grounds:
    applied = knowledge.applied(tx, caller)
    return Grounds(
        revision=int(tx.value("SELECT seq FROM sqlite_sequence WHERE name = 'revisions'") or 0),
        project=caller.project or "",
        agent=agent or tx.value("SELECT agent FROM sessions WHERE id = ?", caller.session),
        file=caller.file,
        applied=applied,
        group_priorities={name: groups.load(tx, name).priority for name in applied.groups},
    )


def material(tx: Transaction, caller: Caller, agent: str | None) -> Material:
    basis, settings = grounds(tx, caller, agent), tx.settings.prompt
    if not caller.file.inject.enabled:
        return Material(grounds=basis)
    pools = _pinned(tx, caller, basis)
    pools["applied"] = Pool(memories=picked(tx, basis))
    for name in basis.applied.groups:
        n = groups.load(tx, name).n
        condition = "group_n = ?" if basis.applied.state == "chosen" else "group_n = ? AND +about_user = 0"
        owners = group_owners(tx, caller, basis, n)
        # Pinned ones may be among the best, and are shown elsewhere.
        most = settings.applied_entries + _LEAST_CANDIDATES
        found = pool(tx, basis, owners, condition, _BY_PRIORITY, settings.applied_chars, n, most=most)
        pools["applied"] = merged(pools["applied"], found)
    return Material(
        grounds=basis,
        pools=pools,
        listings=_listings(tx, caller, basis) if settings.index else [],
        last_time=last_time.find(tx, caller) if settings.last_time else None,
    )


def fits(tx: Transaction, caller: Caller, memory: Memory) -> bool:
    """False if it has a claim on a pinned budget that has no room for it."""
    basis = Grounds(file=caller.file)
    if selection.claim(memory, basis, tx.config) not in ("base", "user", "core"):
        return True
    choices = selection.select(Material(grounds=basis, pools=_pinned(tx, caller, basis)), tx.config)
    return any(memory.text == each.text for choice in choices.values() for each in choice.chosen)


def picked(tx: Transaction, basis: Grounds) -> list[Memory]:
    where = f"id IN (SELECT value FROM json_each(?)) AND {LIVE} AND {NOT_LOADED}"
    return memories.select(tx, where, basis.applied.ids, loaded_files.tag(basis.agent))


def group_owners(tx: Transaction, caller: Caller, basis: Grounds, n: int) -> list[str]:
    """Choosing a group on purpose also reaches what the project's other sessions keep in it."""
    if basis.applied.state != "chosen":
        return caller.memory_owners()
    sql = "SELECT owner FROM group_counts WHERE group_n = ? AND project = ? AND memories AND owner LIKE 'session:%'"
    return list({*caller.memory_owners(), *tx.column(f"{sql} LIMIT 500", n, caller.project)})


def merged(one: Pool, other: Pool) -> Pool:
    unique = {memory.id: memory for memory in (*one.memories, *other.memories)}
    return Pool(memories=list(unique.values()), more=one.more or other.more)


def pool(
    tx: Transaction,
    basis: Grounds,
    owners: list[str],
    condition: str,
    order: str,
    chars: int,
    *values: Any,
    most: int = 0,
) -> Pool:
    """The first few in `order`; and, if those cannot fill `chars`, the first few that are short enough."""
    most = most or max(_LEAST_CANDIDATES, chars // _USUAL_ENTRY_CHARS * 4)
    where = f"owner IN ({marks(owners)}) AND {LIVE} AND {condition} AND {NOT_LOADED}"
    values = (*owners, *values, loaded_files.tag(basis.agent))
    first = memories.select(tx, f"{where} ORDER BY {order} LIMIT ?", *values, most + 1)
    found = Pool(memories=first, more=len(first) > most)
    if not found.more or all(len(memory.text) <= chars for memory in first):
        return found
    short = memories.select(
        tx, f"{where} AND length(text) <= ? ORDER BY {order} LIMIT ?", *values, chars, most
    )
    return merged(found, Pool(memories=short))


def _pinned(tx: Transaction, caller: Caller, basis: Grounds) -> dict[str, Pool]:
    owners, settings = caller.memory_owners(), tx.settings.prompt
    base_most = settings.base_entries + _LEAST_CANDIDATES
    return {
        "base": pool(tx, basis, owners, "pin = 'base'", _BY_PRIORITY, settings.base_chars, most=base_most),
        "user": pool(
            tx, basis, owners, "about_user = 1 AND pin IS NOT 'base'", _BY_IMPORTANCE, settings.user_chars
        ),
        "core": pool(
            tx, basis, owners, "pin = 'core' AND +about_user = 0", _BY_IMPORTANCE, settings.memory_chars
        ),
    }


def _listings(tx: Transaction, caller: Caller, basis: Grounds) -> list[Listing]:
    settings, owners = tx.settings.prompt, caller.memory_owners()
    counted = group_lists.counts(tx, caller, about_user=False)
    rows = [row for row in groups.select(tx) if counted[row.n]]
    described = group_lists.describe(tx, caller, rows, counted)
    listings = []
    for position, (row, group) in enumerate(zip(rows, described, strict=True)):
        # An applied group's best are quoted in full, so its titles come from further down.
        most = settings.index_titles + (settings.applied_entries + 4 if group.applied else 2)
        where = f"group_n = ? AND owner IN ({marks(owners)}) AND {LIVE} AND +about_user = 0 AND {NOT_LOADED}"
        top = []
        if settings.index_titles and position < settings.index_groups:
            top = memories.select(
                tx,
                f"{where} ORDER BY {_BY_PRIORITY} LIMIT ?",
                row.n,
                *owners,
                loaded_files.tag(basis.agent),
                most,
            )
        listings.append(Listing(group=group, top=top))
    return listings
