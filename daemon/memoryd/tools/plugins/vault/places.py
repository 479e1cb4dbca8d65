"""The plugin's two scopes, and finding a group by its name."""

from __future__ import annotations

from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import Call, one_of
from memoryd.tools.plugins.translating import chosen
from memoryd_protocol import methods
from memoryd_protocol.groups import Group
from memoryd_protocol.memories import Scope

_SCOPES: dict[str, tuple[Scope, ...]] = {"conversation": ("session",), "knowledge": ("project", "global")}
SCOPE = one_of(_SCOPES)
SCOPE_HINT = {
    "scope": Phrase(
        "conversation: this session's alone. knowledge: shared.",
        "conversation：仅属于本会话；knowledge：跨会话共享。",
    )
}


def scopes(theirs: object) -> tuple[Scope, ...]:
    return chosen("scope", theirs, _SCOPES)


def scope_for(call: Call, theirs: object, present: Scope | None = None) -> Scope:
    """Knowledge that is already shared stays where it is, so that a global memory is not narrowed by accident."""
    options = scopes(theirs)
    if present is not None and present in options:
        return present
    return options[0] if call.request.cwd or call.request.project else options[-1]


async def group_named(call: Call, name: object) -> Group | None:
    wanted = " ".join(str(name).split()).casefold()
    groups = (await call.method(methods.GROUP_LIST, {"scope": "all"})).groups
    return next((group for group in groups if group.name.casefold() == wanted), None)
