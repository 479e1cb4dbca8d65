"""Completing a prompt's receipt with what only the store knows."""

from __future__ import annotations

import msgspec
from msgspec.structs import replace

from memoryd.messages.prompting import CompleteReceipt
from memoryd.rules.prompt import explanations
from memoryd.storage.db.transaction import Transaction, unpacked
from memoryd.storage.prompt import sections
from memoryd.storage.tables import callers, group_lists, groups, knowledge, memories
from memoryd_protocol.receipts import Line, Receipt


def complete(tx: Transaction, params: CompleteReceipt) -> Receipt:
    caller, receipt = callers.find(tx, params), params.receipt
    applied = knowledge.applied(tx, caller)
    language = params.language or tx.config.language
    if caller.off or not tx.settings.enabled:
        return Receipt(sections=receipt.sections, applied=applied, notes=[explanations.OFF(language)])
    if receipt.stored:
        kept = unpacked(tx.value("SELECT receipt FROM sessions WHERE id = ?", params.session))
        receipt = replace(msgspec.convert(kept, Receipt), stored=True, sections=receipt.sections)
    shown = sections.shown(tx, params.session, None, None).marks
    quoted = " UNION ALL ".join(
        f"SELECT substr(text, 1, 200) FROM {each} WHERE id = ?1" for each in ("drafts", "messages")
    )
    told = [
        msgspec.convert(
            {
                "id": id,
                "place": "context",
                "included": True,
                "why": shown[f"why:{id}"],
                "excerpt": tx.value(quoted, id) or "",
                "quoted": bool(tx.value(quoted, id)),
            },
            Line,
        )
        for id in sections.ids_in(shown, "why")
    ]
    lines = [*receipt.lines, *told]
    counted = group_lists.counts(tx, caller, about_user=False)
    visible, owners = caller.sees()
    return explanations.explained(
        replace(receipt, lines=lines, applied=applied),
        {memory.id: memory for memory in memories.by_ids(tx, {line.id for line in lines})},
        unapplied=[
            row.name for row in groups.select(tx) if counted[row.n] and row.name not in applied.groups
        ],
        hidden=tx.value(
            f"SELECT total(documents) FROM index_shelves WHERE hidden AND NOT archived AND {visible}", *owners
        ),
        injecting=caller.file.inject.enabled,
        language=language,
    )
