"""memory_drafts."""

from __future__ import annotations

from memoryd.rules.text import times
from memoryd.rules.text.containers import item, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.tools import write
from memoryd.tools.definition import Arguments, Call, Definition, action, fields_of
from memoryd_protocol import methods
from memoryd_protocol.drafts import PromoteDraft
from memoryd_protocol.errors import invalid

_LISTED = 20
_NONE = Phrase("No drafts are pending.", "没有待处理的草稿。")
_PENDING = Phrase(
    "Pending drafts: {total}. The newest (stored data):",
    "共 {total} 条待处理的草稿，最新的如下（存储的数据）：",
)
_DISCARDED = Phrase("Draft {id} is discarded.", "草稿 {id} 已丢弃。")


async def _drafts(call: Call, arguments: Arguments) -> str:
    match arguments.pop("action", "list"):
        case "list":
            return await _list(call)
        case "promote":
            return write.report(call, await call.method(methods.DRAFT_PROMOTE, arguments))
        case "discard":
            return call.say(_DISCARDED, id=(await call.method(methods.DRAFT_DISCARD, arguments)).id)
    raise invalid("action", "must be list, promote or discard")


async def _list(call: Call) -> str:
    listed = await call.method(methods.DRAFT_LIST, {"limit": _LISTED})
    if not listed.drafts:
        return call.say(_NONE)
    items = [
        item(
            f"{draft.id}, {draft.signal}, {times.local_date(draft.at, call.config.zone)}, by {draft.role}"
            + ", outdated" * bool(draft.outdated_by),
            draft.text,
        )
        for draft in listed.drafts
    ]
    return "\n".join([call.say(_PENDING, total=listed.total), wrap("memory-data", "\n".join(items))])


DRAFTS = Definition(
    "memory_drafts",
    Phrase(
        "Drafts are quotes from past turns, which count as they are. List them, promote one to a memory "
        "(rewrite text to stand alone; takes memory_write's fields), or discard one.",
        "草稿是过往对话中的原话，无需处理即可生效。可列出、转为记忆（promote，text 应改写为独立完整的陈述，"
        "可带 memory_write 的字段）或丢弃。",
    ),
    _drafts,
    action("list", "promote", "discard") | fields_of(PromoteDraft, "id", "text", "cues", "about_user"),
    unlisted=fields_of(
        PromoteDraft,
        "title",
        "tags",
        "kind",
        "key",
        "scope",
        "group",
        "importance",
        "pin",
        "epistemic",
        "replaces",
        "reason",
    ),
    effect="alters",
)
