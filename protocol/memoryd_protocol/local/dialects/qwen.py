"""Qwen Code's entries have Claude Code's fields, around messages in parts."""

from __future__ import annotations

import contextlib

from memoryd_protocol.local.dialects import gemini_family as family

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any


def is_its(entry: dict[str, Any]) -> bool:
    return "sessionId" in entry and isinstance(message := entry.get("message"), dict) and "parts" in message


def translated(entries: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        with contextlib.suppress(*family.MISSHAPEN):
            if content := _content(entry):
                role = "assistant" if entry["type"] == "assistant" else "user"
                yield entry | {"type": role, "message": {"content": content}}


def _content(entry: dict[str, Any]) -> Any:
    parts = entry["message"]["parts"]
    if entry["type"] == "assistant":
        words = [{"type": "text", "text": text}] if (text := family.text_of(parts)) else []
        return words + [_call(each["functionCall"]) for each in parts if "functionCall" in each]
    if entry["type"] == "tool_result":
        about = entry.get("toolCallResult", {})
        was_stopped = about.get("status") == "cancelled" or about.get("errorType") == "execution_denied"
        results = (each["functionResponse"] for each in parts if "functionResponse" in each)
        return [
            family.result_block(each["id"], each["name"], each["response"], was_stopped) for each in results
        ]
    # Notifications and scheduled prompts are of this type too. Older releases mark them by a subtype alone.
    if entry["type"] == "user" and entry.get("provenance", entry.get("subtype")) in ("real_user", None):
        return family.users_words(entry.get("systemPayload", {}).get("displayText") or family.text_of(parts))
    return None


def _call(call: dict[str, Any]) -> dict[str, Any]:
    name, given = call["name"], call.get("args", {})
    # A tool that is not declared to the model is called through this one.
    if name == "tool_call":
        name, given = given["name"], given.get("arguments", {})
    return {"type": "tool_use", "id": call["id"], "name": family.TOOLS.get(name, name), "input": given}
