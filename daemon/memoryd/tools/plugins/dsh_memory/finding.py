"""memory_recall."""

from __future__ import annotations

from msgspec.structs import replace

from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import Arguments, Call, Definition, one_of
from memoryd.tools.plugins import searching
from memoryd.tools.plugins.translating import NUMBER, STRING, chosen, clamped
from memoryd_protocol import methods
from memoryd_protocol.common import check_not_blank

# The plugin kept an episode for every turn, which here is its messages.
_SEMANTIC, _EPISODIC = ["memories"], ["episodes", "messages"]
_LAYERS = {"semantic": [_SEMANTIC], "episodic": [_EPISODIC], "all": [_SEMANTIC, _EPISODIC]}


async def _recall(call: Call, arguments: Arguments) -> str:
    check_not_blank("query", query := arguments["query"])
    layers = chosen("scope", arguments.get("scope", "all"), _LAYERS)
    search = {"query": query, "limit": clamped("topK", arguments.get("topK", 8), 1, 50)}
    if one := await searching.by_id(call, query):
        return one
    found = [await call.method(methods.RECALL, search | {"sources": sources}) for sources in layers]
    return searching.report(call, replace(found[0], hits=[hit for each in found for hit in each.hits]))


RECALL = Definition(
    "memory_recall",
    Phrase(
        "Search memories (semantic) and past conversations (episodic) by words and dates, in Chinese or English. "
        "With an id as the query, read one in full.",
        "按词语和日期检索记忆（semantic）和过往对话（episodic），中英文均可。以 id 作 query 则读取全文。",
    ),
    _recall,
    {"query": STRING, "topK": NUMBER, "scope": one_of(_LAYERS)},
    hints={"topK": Phrase("Of each layer; default 8.", "每层的条数，默认 8。")},
    required=("query",),
    effect="reads",
)
