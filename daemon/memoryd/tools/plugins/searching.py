"""Recall for the plugins' sets, where one filter of theirs may take several of ours."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from memoryd.rules.text.phrases import Phrase
from memoryd.tools import recall
from memoryd.tools.definition import Arguments, Call
from memoryd_protocol import methods
from memoryd_protocol.recall import Hits

# The plugins keep no messages that a tool can search.
STORED: Arguments = {"sources": ["memories", "episodes"]}
_ID = re.compile("[0-9a-f]{8,}")
_NOTHING = Phrase("Nothing found. Try other words or the other language.", "没有找到。可换个说法或换种语言。")


async def merged(call: Call, arguments: Arguments, alternatives: Sequence[Arguments]) -> Hits:
    """The best `limit` hits that pass any of the alternative filters."""
    found = [await call.method(methods.RECALL, arguments | each) for each in alternatives]
    if len(found) == 1:
        return found[0]
    hits = sorted(
        (hit for each in found for hit in each.hits), key=lambda hit: (hit.score, hit.at), reverse=True
    )
    return replace(
        found[0],
        hits=hits[: arguments.get("limit", call.config.settings.recall.limit)],
        archived_matches=sum(each.archived_matches for each in found),
    )


async def by_id(call: Call, query: object, *, include_archived: bool = False) -> str | None:
    """A set whose recall has no `id` takes one as the query. None if it is no id, but a commit's hash, say."""
    if not isinstance(query, str) or not _ID.fullmatch(query):
        return None
    found = await call.method(methods.RECALL, {"id": query, "include_archived": include_archived})
    return report(call, found, whole=True) if found.hits else None


def report(call: Call, found: Hits, *, whole: bool = False) -> str:
    lines = [call.say(_NOTHING)]
    if found.hits:
        listed = recall.listing(call, found.hits, whole=whole, placed=True)
        lines = [call.say(recall.FOUND, count=len(found.hits)), *listed]
    return "\n".join(lines + [call.say(recall.PARTIAL)] * found.partial)
