"""remember, update and forget."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import drafts, update, write
from memoryd.tools.definition import Arguments, Call, Definition, one_of
from memoryd.tools.plugins.translating import STRING, STRINGS, chosen
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError

_KINDS = {"fact": "fact", "knowledge": "knowledge", "episodic": "episode"}
_SCOPES = {"global": "global", "workspace": "project"}


async def _remember(call: Call, arguments: Arguments) -> str:
    # With a key, an unstated kind stays unstated, so that an overwrite does not reset it.
    if "kind" in arguments or "key" not in arguments:
        arguments["kind"] = chosen("kind", arguments.get("kind", "knowledge"), _KINDS)
    if (scope := arguments.get("scope")) is not None:
        here = call.request.cwd and PurePath(call.request.cwd) == PurePath(str(scope))
        arguments["scope"] = "project" if here else chosen("scope", scope, _SCOPES)
    return write.report(call, await call.method(methods.MEMORY_WRITE, arguments))


async def _forget(call: Call, arguments: Arguments) -> str:
    try:
        return await update.FORGET.run(call, arguments)
    except MemorydError as error:
        if error.type != "not_found":
            raise
        # The set has no other way to be rid of a draft.
        try:
            return await drafts.DRAFTS.run(call.part("draft"), {"action": "discard", **arguments})
        except MemorydError as other:
            raise (error if other.type == "not_found" else other) from None


REMEMBER = Definition(
    "remember",
    write.WRITE.description,
    _remember,
    {"text": STRING, "key": STRING, "kind": one_of(_KINDS), "tags": STRINGS, "scope": STRING},
    hints={
        "key": write.WRITE.hints["key"],
        "kind": Phrase("Default: knowledge, or fact with a key.", "默认 knowledge；有 key 时为 fact。"),
        "scope": Phrase("workspace (the default) or global.", "workspace（默认）或 global。"),
    },
    required=("text",),
    effect="adds",
)

UPDATE = Definition(
    "update",
    update.UPDATE.description,
    update.UPDATE.run,
    {"id": STRING, "text": STRING, "tags": STRINGS},
    hints={"tags": Phrase("Replaces the list.", "替换整个列表。")},
    required=("id",),
    effect="alters",
)

FORGET = replace(
    update.FORGET,
    name="forget",
    description=Phrase(
        "Archive a memory that is wrong, outdated or unwanted, or drop a draft.",
        "归档一条有误、过时或不再需要的记忆，或丢弃一条草稿。",
    ),
    run=_forget,
)
