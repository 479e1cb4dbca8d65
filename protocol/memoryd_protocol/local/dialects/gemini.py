"""Gemini CLI writes a message again each time that it changes, with the calls and their results inside it."""

from __future__ import annotations

import contextlib

from memoryd_protocol.local.dialects import gemini_family as family

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any


def translated(entries: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    latest: dict[str, list[dict[str, Any]]] = {}
    for entry in entries:
        with contextlib.suppress(*family.MISSHAPEN):
            if "$rewindTo" in entry:
                while entry["$rewindTo"] in latest:
                    latest.popitem()
            elif entry["type"] in ("user", "gemini"):
                about = {"uuid": entry["id"], "timestamp": entry["timestamp"]}
                latest[entry["id"]] = [
                    about | {"type": role, "message": {"content": content}}
                    for role, content in _messages(entry)
                    if content
                ]
    for messages in latest.values():
        yield from messages


def _messages(entry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    if entry["type"] == "user":
        yield "user", family.users_words(family.text_of(entry.get("displayContent") or entry["content"]))
        return
    yield "assistant", [{"type": "text", "text": text}] if (text := family.text_of(entry["content"])) else []
    for call in entry.get("toolCalls", ()):
        if not call.get("result"):
            continue
        id, tool = call["id"], call["name"]
        name = family.TOOLS.get(tool, tool).replace("mcp_memoryd_", "mcp__memoryd__")
        yield "assistant", [{"type": "tool_use", "id": id, "name": name, "input": call["args"]}]
        response = call["result"][0].get("functionResponse", {}).get("response", {})
        was_stopped = call["status"] == "cancelled" or "denied by policy" in str(response.get("error"))[:200]
        yield "user", [family.result_block(id, tool, response, was_stopped)]
