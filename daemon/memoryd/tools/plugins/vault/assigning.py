"""memory_assign."""

from __future__ import annotations

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import update
from memoryd.tools.definition import Arguments, Call, Definition
from memoryd.tools.plugins.translating import BOOLEAN, NUMBER, STRING, STRINGS, clamped, flag, only
from memoryd.tools.plugins.vault import grouping, places
from memoryd_protocol import methods
from memoryd_protocol.common import MAX_BATCH
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import Memory


async def _assign(call: Call, arguments: Arguments) -> str:
    group, ids = arguments.pop("group", None), arguments.pop("ids", [])
    if not isinstance(ids, list) or len(ids) > MAX_BATCH or bool(ids) == bool(group):
        raise invalid("ids", f"give either a list of up to {MAX_BATCH} ids or a group")
    if not (asked := list(arguments)):
        raise invalid("arguments", "name at least one field to change")
    if group:
        if others := [name for name in asked if name not in ("scope", "priority")]:
            raise invalid(others[0], "needs ids; a whole group takes scope and priority")
        return await grouping.GROUP.run(call, arguments | {"action": "update", "name": group})
    # Every id is looked up first, so that a wrong one changes nothing.
    batches: dict[str, Arguments] = {}
    for id in ids:
        memory = await call.method(methods.MEMORY_GET, {"id": id})
        edits = await _edits(call, dict(arguments), memory)
        batches.setdefault(repr(edits), edits | {"ids": []})["ids"].append(memory.id)
    updated: list[Memory] = []
    for batch in batches.values():
        updated += (await call.part(repr(batch)).method(methods.MEMORY_UPDATE_MANY, batch)).memories
    return update.report(call, updated, asked)


async def _edits(call: Call, arguments: Arguments, memory: Memory) -> Arguments:
    edits = only(arguments, "hidden")
    if "targetGroup" in arguments:
        edits["group"] = arguments["targetGroup"]
    if "priority" in arguments:
        edits["priority"] = clamped("priority", arguments["priority"], 0, 100)
    # Taking the base mark off leaves another pin alone.
    if (base := flag(arguments, "base")) or (base is False and memory.pin == "base"):
        edits["pin"] = "base" if base else "none"
    if "scope" in arguments:
        edits["scope"] = places.scope_for(call, arguments["scope"], memory.scope)
    elif flag(arguments, "followGroup"):
        group = await places.group_named(call, edits.get("group", memory.group))
        edits["scope"] = (group and group.scope) or places.scope_for(call, "knowledge", memory.scope)
    return edits


ASSIGN = Definition(
    "memory_assign",
    Phrase(
        "Change the scope, group, priority (0-100) or base mark of memories, or hide them or bring them back. "
        "With group in place of ids, change that group's scope or priority.",
        "调整记忆的归属、记忆组、优先级（0-100）或底层标记，或隐藏、恢复。用 group 代替 ids 则调整整组的归属或优先级。",
    ),
    _assign,
    {"ids": STRINGS, "group": STRING, "scope": places.SCOPE, "targetGroup": STRING, "priority": NUMBER}
    | dict.fromkeys(("followGroup", "hidden", "base"), BOOLEAN),
    hints=places.SCOPE_HINT | {"followGroup": Phrase("Take the group's scope.", "改用所在组的归属。")},
    effect="alters",
)
