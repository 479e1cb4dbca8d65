"""memory_update and memory_forget."""

from __future__ import annotations

from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import Arguments, Call, Definition, fields_of
from memoryd_protocol import methods
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import ChangeMemory, Memory, UpdateMany, UpdateMemory

_UPDATED = Phrase(
    "Memory {id} is now at version {version}. Set: {fields}.",
    "记忆 {id} 现为第 {version} 版。已设置：{fields}。",
)
_STILL_ARCHIVED = Phrase(" It is still archived.", "它仍处于归档状态。")
FORGOTTEN = Phrase(
    "Memory {id} is archived: out of recall and prompts. The user can restore it.",
    "记忆 {id} 已归档，不再出现在检索和提示中。用户可以恢复它。",
)


async def _update(call: Call, arguments: Arguments) -> str:
    if arguments.get("ids") == []:
        del arguments["ids"]
    if not (fields := [name for name in arguments if name not in ("id", "ids", "reason", "if_version")]):
        raise invalid("arguments", "name at least one field to change")
    if "ids" in arguments:
        updated = (await call.method(methods.MEMORY_UPDATE_MANY, arguments)).memories
    else:
        updated = [await call.method(methods.MEMORY_UPDATE, arguments)]
    return report(call, updated, fields)


def report(call: Call, updated: list[Memory], fields: list[str]) -> str:
    return "\n".join(
        call.say(_UPDATED, id=memory.id, version=memory.version, fields=", ".join(fields))
        + (call.say(_STILL_ARCHIVED) if memory.state == "archived" else "")
        for memory in updated
    )


async def _forget(call: Call, arguments: Arguments) -> str:
    return call.say(FORGOTTEN, id=(await call.method(methods.MEMORY_FORGET, arguments)).id)


UPDATE = Definition(
    "memory_update",
    Phrase(
        "Correct or reclassify a memory. Fields left out stay; the old version is kept in history.",
        "更正或重新归类一条记忆。未给出的字段保持不变，旧版本保留在历史中。",
    ),
    _update,
    fields_of(
        UpdateMemory, "id", "text", "title", "tags", "cues", "importance", "scope", "group", "pin", "hidden"
    )
    | fields_of(UpdateMemory, "files", "priority", "reason")
    | fields_of(UpdateMany, "ids"),
    hints={"ids": Phrase("Several at once, in place of id.", "一次改多条，代替 id。")},
    unlisted=fields_of(
        UpdateMemory, "add_tags", "remove_tags", "kind", "about_user", "key", "epistemic", "if_version"
    ),
    effect="alters",
)

FORGET = Definition(
    "memory_forget",
    Phrase("Archive a memory that is wrong, outdated or unwanted.", "归档一条有误、过时或不再需要的记忆。"),
    _forget,
    fields_of(ChangeMemory, "id", "reason"),
    required=("id",),
    effect="alters",
)
