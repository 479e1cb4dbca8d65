"""memory_group and memory_apply."""

from __future__ import annotations

from dataclasses import replace

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import groups
from memoryd.tools.definition import Arguments, Call, Definition, action
from memoryd.tools.plugins.translating import BOOLEAN, NUMBER, STRING, STRINGS, chosen, clamped, only
from memoryd.tools.plugins.vault import places
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError, invalid

_SETTINGS = ("description", "tags", "auto_summary", "priority", "scope")
# Their action to ours, and the arguments that it reads.
_ACTIONS: dict[str, tuple[str, tuple[str, ...]]] = {
    "list": ("list", ()),
    "create": ("create", _SETTINGS),
    "update": ("update", _SETTINGS),
    "delete": ("delete", ()),
    "assign": ("update", ("scope",)),
    "bind": ("bind", ()),
    "unbind": ("unbind", ()),
}


async def _group(call: Call, arguments: Arguments) -> str:
    ours, read = chosen("action", theirs := arguments["action"], _ACTIONS)
    if arguments.get("sessionId", call.request.session) != call.request.session:
        raise MemorydError("refused", "sessionId: a tool acts for its own session only; leave it out")
    if ours == "list":
        return await _list(call, arguments)
    if not (name := arguments.get("id") or arguments.get("name")) and ours != "unbind":
        raise invalid("name", "is required")
    if theirs == "assign" and "scope" not in arguments:
        raise invalid("scope", "is required")
    fields = only(arguments, *read) | {"action": ours, "group": name}
    if "priority" in fields:
        fields["priority"] = clamped("priority", fields["priority"], 0, 100)
    if ours == "create":
        fields["scope"] = places.scope_for(call, fields.get("scope", "conversation"))
    elif "scope" in fields:
        group = await places.group_named(call, name)
        fields["scope"] = places.scope_for(call, fields["scope"], group.scope if group else None)
    if theirs == "update" and "id" in arguments:
        fields |= only(arguments, "name")
    return await groups.GROUP.run(call, fields)


async def _list(call: Call, arguments: Arguments) -> str:
    listed = (await call.method(methods.GROUP_LIST, {})).groups
    if "scope" in arguments:
        scopes = places.scopes(arguments["scope"])
        listed = [group for group in listed if (group.scope or "project") in scopes]
    return groups.listing(listed)


GROUP = Definition(
    "memory_group",
    groups.GROUP.description,
    _group,
    action(*_ACTIONS)
    | dict.fromkeys(("name", "id", "description"), STRING)
    | {
        "scope": places.SCOPE,
        "tags": STRINGS,
        "autoSummary": BOOLEAN,
        "priority": NUMBER,
        "sessionId": STRING,
    },
    hints=places.SCOPE_HINT
    | {
        "id": Phrase(
            "To rename: the present name, with the new one in name.", "改名时填现有名称，新名称填在 name。"
        )
    },
    required=("action",),
    effect="alters",
    renamed={"autoSummary": "auto_summary"},
)

APPLY = replace(
    groups.APPLY,
    arguments=action("list", "set", "reset") | {"groups": STRINGS, "entries": STRINGS},
    renamed={"entries": "ids"},
)
