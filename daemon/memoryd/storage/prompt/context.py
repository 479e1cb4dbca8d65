"""What has changed for a session since it was last told."""

from __future__ import annotations

from memoryd.messages.prompting import Grounds, Marks, News, Pool
from memoryd.messages.refining import REVIEW
from memoryd.rules.capture.drafts import STANDING
from memoryd.rules.prompt import loaded_files
from memoryd.storage.capture import drafts
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.memory import pinned
from memoryd.storage.prompt import material, reminders, sections, withheld
from memoryd.storage.summaries import episodes
from memoryd.storage.tables import callers, groups, memories, verdicts
from memoryd.storage.tables.callers import Caller
from memoryd_protocol import machine_text
from memoryd_protocol.drafts import Draft
from memoryd_protocol.memories import Memory
from memoryd_protocol.prompts import GetContext

_MOST_INSTRUCTIONS = 300
_MOST_OTHER_DRAFTS = 3
_MOST_ADDITIONS = 40


def news(tx: Transaction, params: GetContext) -> News | None:
    """None where memory is switched off."""
    caller = callers.find(tx, params)
    if caller.off:
        return None
    cursor, shown = sections.shown(tx, params.session, params.epoch, params.cursor)
    grounds = material.grounds(tx, caller, params.agent)
    since = int(shown.get("revision", grounds.revision))
    # A session that enters another project keeps its sections, and is told that project's memories.
    arrived = shown.get("project") not in (None, "", caller.project)
    ids = [*sections.ids_in(shown, "memory"), *sections.ids_in(shown, "title")]
    changed = memories.select(tx, "id IN (SELECT value FROM json_each(?)) AND +revision > ?", ids, since)
    outdated = verdicts.against(tx, caller, [*ids, *sections.ids_in(shown, "draft")])
    visible = [each for each in changed if _is_visible(caller, grounds, each) and each.id not in outdated]
    injecting = caller.file.inject.enabled
    kept_back = withheld.load(tx, caller)
    instructions, other_drafts, pending = _drafts(tx, caller)
    return News(
        cursor=cursor,
        grounds=grounds,
        shown=shown,
        changed=visible,
        gone=[*_gone(tx, shown, ids), *outdated, *(memory.id for memory in changed if memory not in visible)],
        added=material.holding(tx, caller, _added(tx, caller, grounds, 0 if arrived else since))
        if injecting
        else Pool(),
        relevant=list(filter(None, map(kept_back.cleared, _relevant(tx, caller, grounds, params))))
        if injecting
        else [],
        checkpoint=_checkpoint(tx, params, cursor) if caller.file.auto_sink else None,
        instructions=[
            each for each in instructions if not kept_back.covers(each.text, each.at, each.session)
        ],
        other_drafts=[
            each for each in other_drafts if not kept_back.covers(each.text, each.at, each.session)
        ],
        pending_drafts=pending,
    )


def _is_visible(caller: Caller, grounds: Grounds, memory: Memory) -> bool:
    chosen = grounds.applied.state == "chosen" and memory.group in grounds.applied.groups
    in_reach = memory.id in grounds.applied.ids or (chosen and memory.project == caller.project)
    return in_reach or memories.owner_of(memory) in caller.owners()


def _added(tx: Transaction, caller: Caller, grounds: Grounds, since: int) -> Pool:
    if since >= grounds.revision:
        return Pool()
    numbers = [groups.load(tx, name).n for name in grounds.applied.groups]
    owners = {*caller.memory_owners()}.union(
        *(material.group_owners(tx, caller, grounds, n) for n in numbers)
    )
    condition = (
        "revision > ? AND (+pin NOT NULL OR +about_user OR +group_n IN (SELECT value FROM json_each(?)))"
    )
    chars = tx.settings.prompt.change_chars
    found = pinned.pool(
        tx, grounds, [*owners], condition, "revision DESC", chars, since, numbers, most=_MOST_ADDITIONS
    )
    picked = memories.select(
        tx,
        f"id IN (SELECT value FROM json_each(?)) AND +revision > ? AND {pinned.NOT_LOADED}",
        *(grounds.applied.ids, since, loaded_files.tag(grounds.agent)),
    )
    found = pinned.merged(Pool(memories=picked), found)
    # A pinned memory of another session is in reach only through its group.
    return Pool(
        memories=[each for each in found.memories if _is_visible(caller, grounds, each)], more=found.more
    )


def _relevant(tx: Transaction, caller: Caller, grounds: Grounds, params: GetContext) -> list[Memory]:
    settings = tx.settings.recall
    if not (params.text and settings.auto and settings.auto_hits):
        return []
    found = reminders.relevant(
        tx, caller, machine_text.removed(params.text), 2 * settings.auto_hits, grounds.agent
    )
    epoch = (
        params.epoch
        if params.epoch is not None
        else tx.value("SELECT epoch FROM sessions WHERE id = ?", caller.session)
    )

    def is_in_conversation(memory: Memory) -> bool:
        """Its checkpoint is; and until a compaction, it holds more than its own summary does."""
        own = memory.kind == "episode" and caller.session and memory.origin.session == caller.session
        return bool(own) and (episodes.CHECKPOINT_TAG in memory.tags or not epoch)

    return [memory for memory in verdicts.holding(tx, caller, found) if not is_in_conversation(memory)]


def _checkpoint(tx: Transaction, params: GetContext, cursor: int) -> str | None:
    """Whatever the epoch: being told in the last one counts."""
    told = (
        "SELECT 1 FROM shown WHERE session = ?1 AND item = 'checkpoint:' || checkpoint AND shown.cursor <= ?2"
    )
    untold: str | None = tx.value(
        f"SELECT checkpoint FROM sessions WHERE id = ?1 AND NOT EXISTS ({told})", params.session, cursor
    )
    return untold


def _drafts(tx: Transaction, caller: Caller) -> tuple[list[Draft], list[Draft], int]:
    pending = f"state = 'pending' AND project = ? AND signal != '{REVIEW}'"
    count = caller.file.auto_sink and tx.value(f"SELECT count(*) FROM drafts WHERE {pending}", caller.project)
    if not count:
        return [], [], 0
    newest = "ORDER BY n DESC LIMIT ?"
    return (
        drafts.select(tx, f"{pending} AND signal = ? {newest}", caller.project, STANDING, _MOST_INSTRUCTIONS),
        drafts.select(
            tx, f"{pending} AND signal != ? {newest}", caller.project, STANDING, _MOST_OTHER_DRAFTS
        ),
        count,
    )


def _gone(tx: Transaction, shown: Marks, ids: list[str]) -> list[str]:
    return [
        *tx.column("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM memories)", ids),
        *tx.column(
            "SELECT value FROM json_each(?) WHERE NOT EXISTS"
            " (SELECT 1 FROM drafts WHERE drafts.id = value AND (state != 'discarded' OR signal != ?))",
            *(sections.ids_in(shown, "draft"), STANDING),
        ),
    ]
