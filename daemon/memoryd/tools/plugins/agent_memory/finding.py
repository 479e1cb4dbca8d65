"""recall, memory_browse and memory_stats."""

from __future__ import annotations

import os
from typing import get_args

from memoryd.rules.memory import writing
from memoryd.rules.text import tool_names
from memoryd.rules.text.phrases import Phrase
from memoryd.tools import identity, recall, timeline
from memoryd.tools.definition import Arguments, Call, Definition, one_of
from memoryd.tools.plugins import searching
from memoryd.tools.plugins.translating import BOOLEAN, INTEGER, STRING, STRINGS, chosen, clamped
from memoryd_protocol import methods
from memoryd_protocol.common import MAX_BATCH
from memoryd_protocol.errors import invalid
from memoryd_protocol.memories import Kind, Level

_KINDS = {
    theirs: [kind for kind in get_args(Kind) if writing.layer_of(kind) == layer]
    for theirs, layer in {
        "fact": "fact",
        "knowledge": "knowledge",
        "episodic": "episodic",
        "summary": "episodic",
    }.items()
}
_LEVELS = {"episodic": ["event"], "summary": [level for level in get_args(Level) if level != "event"]}
# A workspace is read together with global memory, as in the plugin.
_SCOPES: dict[str, Arguments] = {"workspace": {}, "global": {"scope": "global"}, "all": {"scope": "all"}}
_FILTERS = {
    "kind": {"type": "array", "items": one_of(_KINDS)},
    "tags": STRINGS,
    "since": STRING,
    "until": STRING,
    "scope": STRING,
    "includeArchive": BOOLEAN,
}
_SCOPE_HINT = {
    "scope": Phrase(
        "workspace (the default), global, all, or another workspace's directory.",
        "workspace（默认）、global、all，或另一个工作区的目录。",
    )
}
_HINTS = _SCOPE_HINT | {"since": recall.RECALL.hints["since"]}
_RENAMED = {"includeArchive": "include_archived"}
_PAGE = Phrase("Page {page}: {count} of {total} entries.", "第 {page} 页：{count} 条，共 {total} 条。")
_NOT_APART = Phrase(
    "This covers the workspace as well as global memory.", "其中既有全局记忆，也有本工作区的记忆。"
)


def _reach(arguments: Arguments) -> Arguments:
    scope = arguments.pop("scope", "workspace")
    return {"project": scope} if os.path.isabs(str(scope)) else chosen("scope", scope, _SCOPES)


def _overview_reach(call: Call, arguments: Arguments) -> tuple[Arguments, list[str]]:
    """The timeline and the counts cannot be narrowed to global memory, so the result says so."""
    reach = _reach(arguments)
    return ({}, [call.say(_NOT_APART)]) if reach == _SCOPES["global"] else (reach, [])


def _kinds(arguments: Arguments) -> dict[str, list[Kind]]:
    stated = arguments.pop("kind", [])
    if not isinstance(stated, list | str):
        raise invalid("kind", "must be a list")
    return {
        str(name): chosen("kind", name, _KINDS) for name in ([stated] if isinstance(stated, str) else stated)
    }


async def _recall(call: Call, arguments: Arguments) -> str:
    if (query := arguments.get("query")) == tool_names.PROFILE and call.config.has_user_file:
        return await identity.READ_USER.run(call, {})
    if one := await searching.by_id(call, query, include_archived=arguments.get("include_archived", False)):
        return one
    if "limit" in arguments:
        arguments["limit"] = clamped("limit", arguments["limit"], 1, MAX_BATCH)
    reach, kinds = _reach(arguments), _kinds(arguments)
    alternatives: list[Arguments] = [{"level": level} for name in kinds for level in _LEVELS.get(name, [])]
    if timeless := [kind for name in kinds if name not in _LEVELS for kind in kinds[name]]:
        alternatives.append({"kind": timeless})
    found = await searching.merged(call, arguments | reach | searching.STORED, alternatives or [{}])
    archive = call.say(recall.ARCHIVED, count=found.archived_matches, switch="includeArchive")
    return "\n".join([searching.report(call, found), *[archive] * bool(found.archived_matches)])


async def _browse(call: Call, arguments: Arguments) -> str:
    reach, notes = _overview_reach(call, arguments)
    kinds = [kind for each in _kinds(arguments).values() for kind in each] or list(get_args(Kind))
    number = clamped("page", arguments.pop("page", 1), 1, 1_000_000)
    size = clamped("pageSize", arguments.pop("pageSize", 20), 1, MAX_BATCH)
    paging = {"kind": kinds, "limit": size, "offset": (number - 1) * size}
    page = await call.method(methods.TIMELINE_BROWSE, arguments | reach | paging)
    where = call.say(_PAGE, page=number, count=len(page.entries), total=page.total)
    return "\n".join([where, *(recall.listing(call, page.entries) if page.entries else []), *notes])


async def _stats(call: Call, arguments: Arguments) -> str:
    reach, notes = _overview_reach(call, arguments)
    return "\n".join([*(await timeline.counts(call, reach) or [call.say(timeline.EMPTY)]), *notes])


RECALL = Definition(
    "recall",
    Phrase(
        "Search memories by words and dates, in Chinese or English. With no query, list by the filters; "
        "with an id as the query, read one in full.",
        "按词语和日期检索记忆，中英文均可。不给 query 则按筛选条件列出；以 id 作 query 则读取全文。",
    ),
    _recall,
    {"query": STRING, **_FILTERS, "limit": INTEGER},
    hints=_HINTS,
    effect="reads",
    renamed=_RENAMED,
)

BROWSE = Definition(
    "memory_browse",
    Phrase(
        "Page through what is stored, newest first, or through the summaries of one level.",
        "由新到旧翻阅已存的记忆，或只看某一层级的概要。",
    ),
    _browse,
    {**_FILTERS, "level": one_of(("day", "week", "month", "year")), "page": INTEGER, "pageSize": INTEGER},
    hints=_HINTS,
    effect="reads",
    renamed=_RENAMED,
)

STATS = Definition(
    "memory_stats",
    Phrase("Count memories by kind, level, month and state.", "按类型、层级、月份和状态统计记忆。"),
    _stats,
    {"scope": STRING},
    hints=_SCOPE_HINT,
    effect="reads",
)
