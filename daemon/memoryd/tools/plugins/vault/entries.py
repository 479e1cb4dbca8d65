"""memory_write and memory_recall."""

from __future__ import annotations

from msgspec.structs import replace

from memoryd.rules.memory import writing
from memoryd.rules.text import tool_names
from memoryd.rules.text.containers import one_line
from memoryd.rules.text.phrases import Phrase
from memoryd.tools import identity, write
from memoryd.tools.definition import Arguments, Call, Definition, known, one_of
from memoryd.tools.plugins import searching
from memoryd.tools.plugins.translating import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    STRINGS,
    chosen,
    clamped,
    flag,
    only,
)
from memoryd.tools.plugins.vault import places
from memoryd_protocol.common import check_not_blank
from memoryd_protocol.errors import MemorydError, invalid

_KINDS = {"summary": "episode"} | {kind: kind for kind in ("fact", "preference", "decision", "task", "note")}
_ENTRY = {
    "content": STRING,
    "title": STRING,
    "kind": one_of(_KINDS),
    "priority": NUMBER,
    "base": BOOLEAN,
    "tags": STRINGS,
}
# The plugin's own two groups, whose names our built-in ones answer to.
_SEEDED = ("知识库", "对话记忆")
# Its system tags, and the writers that each stands for.
_WRITERS = {"AI自动总结": ("summary",), "AI 生成": ("summary", "agent"), "人工输入": ("person", "agent")}
_MOST_HITS = 200
_TITLE_CHARS = 60


def _memory(entry: object) -> Arguments:
    stated = known(entry, _ENTRY, "entries")
    if not isinstance(content := stated.get("content"), str):
        raise invalid("content", "every entry needs it, as a string")
    check_not_blank("content", content)
    memory = only(stated, "title", "tags") | {
        "text": content,
        "kind": chosen("kind", stated.get("kind", "note"), _KINDS),
    }
    if "priority" in stated:
        memory["priority"] = clamped("priority", stated["priority"], 0, 100)
    return memory | ({"pin": "base"} if flag(stated, "base") else {})


async def _write(call: Call, arguments: Arguments) -> str:
    if not isinstance(entries := arguments["memories"], list) or not entries:
        raise invalid("entries", "must be a list of one or more objects")
    group = await places.group_named(call, name := arguments["group"])
    if flag(arguments, "createIfMissing") is False and not group and name not in _SEEDED:
        raise MemorydError("not_found", f"there is no group {name!r}, and createIfMissing is false")
    shared = {"group": name}
    if "scope" in arguments:
        shared["scope"] = places.scope_for(call, arguments["scope"], group.scope if group else None)
    memories = [shared | _memory(entry) for entry in entries]
    # Alone, a write is also told of similar memories and of a full budget.
    return await write.WRITE.run(call, memories[0] if len(memories) == 1 else {"memories": memories})


async def _recall(call: Call, arguments: Arguments) -> str:
    if arguments.get("id") == tool_names.PROFILE:
        return await identity.READ_USER.run(call, {})
    titles_only = flag(arguments, "withContent") is False
    if "limit" in arguments:
        arguments["limit"] = clamped("limit", arguments["limit"], 1, _MOST_HITS)
    alternatives: list[Arguments] = [{}]
    if "scope" in arguments:
        alternatives = [{"scope": scope} for scope in places.scopes(arguments.pop("scope"))]
    if tag := str(arguments.pop("tag", "")):
        tags = [writing.system_tag(by) for by in _WRITERS.get(tag, ())] or [tag]
        alternatives = [each | {"tags": [tag]} for each in alternatives for tag in tags]
    found = await searching.merged(call, arguments | searching.STORED, alternatives)
    if titles_only:
        titles = [
            replace(hit, title="", text=hit.title or one_line(hit.text, _TITLE_CHARS), cut=False)
            for hit in found.hits
        ]
        found = replace(found, hits=titles)
    return searching.report(call, found, whole="id" in arguments)


WRITE = Definition(
    "memory_write",
    write.WRITE.description,
    _write,
    {
        "group": STRING,
        "entries": {
            "type": "array",
            "items": {"type": "object", "properties": _ENTRY, "required": ["content"]},
        },
        "scope": places.SCOPE,
        "createIfMissing": BOOLEAN,
    },
    hints=places.SCOPE_HINT
    | {
        "entries": Phrase(
            "All or none are saved. base: show it in every prompt.",
            "全部写入或全不写入。base：在每次提示中出现。",
        )
    },
    required=("group", "entries"),
    effect="adds",
    renamed={"entries": "memories"},
)

RECALL = Definition(
    "memory_recall",
    Phrase(
        "Search memories by words and dates, in Chinese or English. With no query, list by group, scope or tag; "
        "with id, read one in full.",
        "按词语和日期检索记忆，中英文均可。不给 query 则按记忆组、归属或标签列出；给 id 则读取全文。",
    ),
    _recall,
    dict.fromkeys(("query", "id", "group", "tag"), STRING)
    | {"scope": places.SCOPE, "limit": INTEGER, "withContent": BOOLEAN, "includeHidden": BOOLEAN},
    effect="reads",
    renamed={"includeHidden": "include_hidden"},
)
