"""What has changed for a session since it was last told."""

from __future__ import annotations

from memoryd.messages.prompting import Marks, News, Pool
from memoryd.rules import entries
from memoryd.rules.capturing import STANDING
from memoryd.storage import callers, drafts, memories, prompt_material, prompts
from memoryd.storage.callers import Caller
from memoryd.storage.transaction import Transaction
from memoryd_protocol.prompts import GetContext

_MOST_INSTRUCTIONS = 20
_MOST_OTHER_DRAFTS = 3


def news(tx: Transaction, params: GetContext) -> News:
    caller = callers.find(tx, params)
    cursor, shown = prompts.shown(tx, params.session, params.epoch, params.cursor)
    if caller.off:
        return News(cursor=cursor)
    revision = prompt_material.newest_revision(tx)
    since = int(shown.get("revision", revision))
    # A session that enters another project keeps its sections, and is told that project's memories.
    arrived = shown.get("project") not in (None, "", caller.project)
    visible, owners = caller.sees()
    among, ids = "id IN (SELECT value FROM json_each(?)) AND +revision > ?", prompts.ids_in(shown, "memory")
    changed = memories.select(tx, f"{among} AND +{visible}", ids, 0 if arrived else since, *owners)
    moved_away = memories.select(tx, f"{among} AND NOT {visible}", ids, since, *owners)
    pending = "state = 'pending' AND project = ?"
    newest = "ORDER BY n DESC LIMIT ?"
    return News(
        cursor=cursor,
        revision=revision,
        shown=shown,
        project=caller.project or "",
        changed=changed,
        gone=_gone(tx, shown) + [entries.item_name(memory) for memory in moved_away],
        added=_added(tx, caller, 0 if arrived else since) if arrived or since < revision else Pool(),
        instructions=drafts.select(
            tx, f"{pending} AND signal = ? {newest}", caller.project, STANDING, _MOST_INSTRUCTIONS
        ),
        other_drafts=drafts.select(
            tx, f"{pending} AND signal != ? {newest}", caller.project, STANDING, _MOST_OTHER_DRAFTS
        ),
        pending_drafts=tx.value(f"SELECT count(*) FROM drafts WHERE {pending}", caller.project),
    )


def _added(tx: Transaction, caller: Caller, since: int) -> Pool:
    condition = "revision > ? AND (+pin = 'core' OR +about_user = 1)"
    return prompt_material.pool(
        tx, caller, condition, "revision DESC", tx.settings.prompt.change_chars, since
    )


def _gone(tx: Transaction, shown: Marks) -> list[str]:
    return [
        *tx.column(
            "SELECT 'memory:' || value FROM json_each(?) WHERE value NOT IN (SELECT id FROM memories)",
            prompts.ids_in(shown, "memory"),
        ),
        *tx.column(
            "SELECT 'draft:' || value FROM json_each(?) WHERE NOT EXISTS"
            " (SELECT 1 FROM drafts WHERE drafts.id = value AND (state != 'discarded' OR signal != ?))",
            *(prompts.ids_in(shown, "draft"), STANDING),
        ),
    ]
