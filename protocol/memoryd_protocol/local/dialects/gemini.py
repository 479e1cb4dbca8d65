"""Gemini CLI writes a message again each time that it changes, with the calls and their results inside it."""

from __future__ import annotations

import contextlib

from memoryd_protocol.local.dialects import gemini_family as family

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_AFTER_COMPRESSION = "Got it. Thanks for the additional context!"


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


def _typed(entry: dict[str, Any]) -> str:
    sent = family.users_words(family.text_of(entry["content"]))
    shown = (
        family.users_words(family.text_of(entry["displayContent"])) if entry.get("displayContent") else sent
    )
    # What the host sends to make the agent go on is shown as the message that came before it.
    return shown if shown.startswith("/") else sent if _opening(sent) == _opening(shown) else ""


def _opening(text: str) -> list[str]:
    """Without paths, which the host completes."""
    return [word for word in text[:1_000].split() if "@" not in word][:3]


def _messages(entry: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    if entry["type"] == "user":
        yield "user", _typed(entry)
        return
    if (text := family.text_of(entry["content"])) and text != _AFTER_COMPRESSION:
        yield "assistant", [{"type": "text", "text": text}]
    for call in entry.get("toolCalls", ()):
        if not call.get("result"):
            continue
        id, tool = call["id"], call["name"]
        name = family.TOOLS.get(tool, tool).replace("mcp_memoryd_", "mcp__memoryd__")
        yield "assistant", [{"type": "tool_use", "id": id, "name": name, "input": call["args"]}]
        response = call["result"][0].get("functionResponse", {}).get("response", {})
        was_stopped = call["status"] == "cancelled" or "denied by policy" in str(response.get("error"))[:200]
        yield "user", [family.result_block(id, tool, response, was_stopped)]
