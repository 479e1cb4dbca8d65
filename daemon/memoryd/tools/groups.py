"""memory_group and memory_apply."""

from __future__ import annotations

from typing import Any

from memoryd.rules.text.containers import escape, item, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import Arguments, Call, Definition, action, fields_of
from memoryd_protocol import methods
from memoryd_protocol.errors import invalid
from memoryd_protocol.groups import Group, GroupChanged, UpdateGroup
from memoryd_protocol.knowledge import ApplyKnowledge
from memoryd_protocol.methods import Method

_CHANGES: dict[str, tuple[Method[Any, GroupChanged], Phrase]] = {
    "create": (methods.GROUP_CREATE, Phrase("Created the group.", "已创建记忆组。")),
    "update": (
        methods.GROUP_UPDATE,
        Phrase(
            "Updated the group. Memories moved: {moved}; spared: {spared}.",
            "已更新。移动 {moved} 条，保留 {spared} 条。",
        ),
    ),
    "delete": (
        methods.GROUP_DELETE,
        Phrase("Deleted it. Memories moved: {moved}, to:", "已删除，{moved} 条记忆移入："),
    ),
    "bind": (methods.GROUP_BIND, Phrase("This session's summaries now go to:", "本会话的总结将写入：")),
    "unbind": (
        methods.GROUP_UNBIND,
        Phrase("This session's summaries go back to:", "本会话的总结恢复写入："),
    ),
}
_STATES = {
    "default": Phrase("This session applies the default: {names}.", "本会话应用默认知识：{names}。"),
    "chosen": Phrase("This session applies: {names}.", "本会话应用：{names}。"),
    "none": Phrase("This session applies no knowledge.", "本会话不应用任何知识。"),
}
_SHOWN = Phrase(" In the prompt: {count} entries.", "提示中共 {count} 条。")
_MORE = Phrase(" More exists than fits.", "还有更多未能容纳。")


def listing(groups: list[Group]) -> str:
    def line(group: Group) -> str:
        flags = [flag for flag in ("auto_summary", "bound", "applied") if getattr(group, flag)]
        facts = [group.name, f"count {group.count}", f"priority {group.priority}", group.scope, *flags]
        return item(
            ", ".join(filter(None, [*facts, *(f"#{tag}" for tag in group.tags)])), group.description
        ).rstrip()

    return wrap("memory-data", "\n".join(map(line, groups)))


async def _group(call: Call, arguments: Arguments) -> str:
    if (chosen := str(arguments.pop("action", "list"))) == "list":
        return listing((await call.method(methods.GROUP_LIST, arguments)).groups)
    if chosen not in _CHANGES:
        raise invalid("action", f"must be list, {', '.join(_CHANGES)}")
    method, said = _CHANGES[chosen]
    if chosen == "create" and "group" not in arguments and "name" in arguments:
        arguments["group"] = arguments.pop("name")
    changed = await call.method(method, {} if chosen == "unbind" else arguments)
    return f"{call.say(said, moved=changed.moved, spared=changed.spared)}\n{listing([changed.group])}"


async def _apply(call: Call, arguments: Arguments) -> str:
    match arguments.pop("action", "set" if arguments else "list"):
        case "set":
            await call.method(methods.KNOWLEDGE_APPLY, arguments)
        case "reset":
            await call.method(methods.KNOWLEDGE_RESET, {})
        case other if other != "list":
            raise invalid("action", "must be list, set or reset")
    receipt = await call.method(methods.PROMPT_EXPLAIN, {})
    applied = receipt.applied
    text = call.say(_STATES[applied.state], names=escape(", ".join([*applied.groups, *applied.ids])) or "-")
    for use in receipt.budgets:
        if use.name == "applied" and applied.state != "none":
            text += call.say(_SHOWN, count=use.entries) + (call.say(_MORE) if use.more else "")
    return text


GROUP = Definition(
    "memory_group",
    Phrase(
        "List or manage groups of memories. Deleting one keeps its memories. "
        "bind sends this session's summaries to it.",
        "列出或管理记忆组。删除组不会删除其中的记忆。bind 让本会话的总结写入该组。",
    ),
    _group,
    action("list", *_CHANGES)
    | fields_of(UpdateGroup, "group", "name", "description", "tags", "priority", "auto_summary", "scope"),
    hints={
        "name": Phrase("New name.", "新名称。"),
        "scope": Phrase("Moves its memories too.", "会一并移动组内记忆。"),
    },
    unlisted=fields_of(UpdateGroup, "reason"),
    effect="alters",
)

APPLY = Definition(
    "memory_apply",
    Phrase(
        "Choose the groups and single memories that this session's prompt quotes. set replaces the choice "
        "(empty: nothing at all); reset restores the default.",
        "选择本会话的提示引用哪些记忆组和单条记忆。set 替换当前选择（留空表示完全不应用），reset 恢复默认。",
    ),
    _apply,
    action("list", "set", "reset") | fields_of(ApplyKnowledge, "groups", "ids"),
    effect="adds",
    needs_session=True,
)
