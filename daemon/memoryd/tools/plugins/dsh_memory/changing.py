"""memory and memory_drafts."""

from __future__ import annotations

from memoryd.rules.text.containers import item, one_line, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.tools import drafts, update, write
from memoryd.tools.definition import Arguments, Call, Definition, Refusal, action, fields_of, one_of
from memoryd.tools.plugins import searching
from memoryd.tools.plugins.translating import BOOLEAN, NUMBER, STRING, chosen, clamped, flag, only
from memoryd_protocol import methods
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import WriteMemory

_KINDS = {
    "preference": "preference",
    "env": "env",
    "lesson": "lesson",
    "decision": "decision",
    "general": "note",
}
_IS_ABOUT_USER = {"user": True, "memory": False}
_PINS = ("core", "none")
_LISTED = 50
_TOPIC_CHARS = 40
_SHORTEST_MATCH = 8
_FIELDS = {
    "id": STRING,
    "content": STRING,
    "layer": one_of(_IS_ABOUT_USER),
    "kind": one_of(_KINDS),
    "topic": STRING,
    "importance": NUMBER,
    **fields_of(WriteMemory, "epistemic"),
}
_HINTS = {
    "layer": Phrase("user: what holds of the user in every project.", "user：关于用户本人且适用于所有项目。"),
    "importance": Phrase("1 to 5.", "1 到 5。"),
}
_RENAMED = {"content": "text", "topic": "group"}
_DELETED = Phrase(
    "Memory {id} is deleted. The user can restore it for a time.",
    "记忆 {id} 已删除，用户在一段时间内可以恢复。",
)
_WHICH = Phrase(
    "Nothing was changed. Call again with the id of the one to replace:",
    "未做任何改动。请带上要替换的那条的 id 再次调用：",
)


def _fields(arguments: Arguments) -> Arguments:
    """Only those that were stated, so that a replacement or a merge resets nothing."""
    fields = only(arguments, "text", "epistemic")
    if "layer" in arguments:
        fields["about_user"] = chosen("layer", arguments["layer"], _IS_ABOUT_USER)
    if "kind" in arguments:
        fields["kind"] = chosen("kind", arguments["kind"], _KINDS)
    if "tier" in arguments:
        fields["pin"] = _PINS[clamped("tier", arguments["tier"], 0, 1)]
    if "importance" in arguments:
        fields["importance"] = clamped("importance", arguments["importance"], 1, 5)
    if topic := str(arguments.get("group", "")).strip():
        fields["group"] = topic[:_TOPIC_CHARS]
    return fields


async def _list(call: Call, arguments: Arguments) -> str:
    filters = only(_fields(arguments), "kind", "group") | {"sources": ["memories"], "limit": _LISTED}
    return searching.report(call, await call.method(methods.RECALL, filters))


async def _add(call: Call, arguments: Arguments) -> str:
    return write.report(call, await call.method(methods.MEMORY_WRITE, _fields(arguments)))


async def _replace(call: Call, arguments: Arguments) -> str:
    fields = _fields(arguments)
    return await update.UPDATE.run(
        call, fields | {"id": arguments.get("id") or await _extended(call, fields)}
    )


async def _extended(call: Call, fields: Arguments) -> str:
    """The one memory that the new text contains whole. Any looser match could overwrite another fact."""
    if not (text := str(fields.get("text", "")).strip()):
        raise invalid("id", "is required")
    search = {"query": text, "sources": ["memories"], "touch": False, "whole": True}
    hits = (await call.method(methods.RECALL, search)).hits
    contained = [hit for hit in hits if len(hit.text) >= _SHORTEST_MATCH and hit.text in text]
    if len(contained) == 1:
        return contained[0].id
    problem = "is required unless content contains exactly one memory's whole text."
    if candidates := "\n".join(item(hit.id, one_line(hit.text, 200)) for hit in (contained or hits)[:5]):
        raise Refusal(f"id: {problem} {call.say(_WHICH)}", wrap("memory-data", candidates))
    raise invalid("id", problem)


async def _remove(call: Call, arguments: Arguments) -> str:
    if flag(arguments, "force"):
        deletion = await call.method(methods.MEMORY_DELETE, only(arguments, "id"))
        return call.say(_DELETED if deletion.action == "deleted" else update.FORGOTTEN, id=deletion.id)
    return await update.FORGET.run(call, only(arguments, "id"))


_ACTIONS = {"list": _list, "add": _add, "replace": _replace, "remove": _remove}


async def _memory(call: Call, arguments: Arguments) -> str:
    return await chosen("action", arguments["action"], _ACTIONS)(call, arguments)


async def _drafts(call: Call, arguments: Arguments) -> str:
    fields = _fields(arguments) if arguments.get("action") == "promote" else {}
    # The plugin's ids were numbers, and one of ours may be all digits.
    which = {"id": str(arguments["id"])} if "id" in arguments else {}
    return await drafts.DRAFTS.run(call, only(arguments, "action") | which | fields)


MEMORY = Definition(
    "memory",
    Phrase(
        "Keep what will still matter in later conversations: add one self-contained statement (not progress, "
        "never credentials), replace or remove one by id, or list the newest. Fields left out stay as they are.",
        "保存以后的对话仍用得上的内容：add 写入一条独立完整的陈述（不要记进度或任何凭证），"
        "replace、remove 按 id 更正或归档，list 列出最新的。未给出的字段保持不变。",
    ),
    _memory,
    action(*_ACTIONS) | _FIELDS | {"tier": NUMBER, "force": BOOLEAN},
    hints=_HINTS
    | {
        "tier": Phrase("0: in every prompt. 1: only when recalled.", "0：在每次提示中出现；1：仅供检索。"),
        "force": Phrase("With remove: delete, and not just archive.", "用于 remove：删除，而不只是归档。"),
    },
    required=("action",),
    effect="alters",
    renamed=_RENAMED,
)

DRAFTS = Definition(
    "memory_drafts",
    Phrase(
        "Drafts are quotes from past turns that may be worth keeping. List them, promote one to a memory "
        "(rewrite content to stand alone), or discard one.",
        "草稿是过往对话中可能值得保留的原话。可列出、转为记忆（promote，content 应改写为独立完整的陈述）或丢弃。",
    ),
    _drafts,
    action("list", "promote", "discard") | _FIELDS,
    hints=_HINTS,
    effect="alters",
    renamed=_RENAMED,
)
