"""The `events.jsonl` of GitHub Copilot CLI."""

from __future__ import annotations

import contextlib
import os
import time

from memoryd_protocol.local import light_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError)
_TAIL_BYTES = 2 * 1024 * 1024
_WAIT_SECONDS = 1.5
_EXIT = " with exit code "
_REFUSED = ("denied", "rejected", "cancelled", "aborted")


def translated(entries: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for entry in entries:
        with contextlib.suppress(*_MISSHAPEN):
            if message := _message(entry):
                yield message


def outcome(result: str) -> tuple[str, bool]:
    """A tool's output, and whether it is that of a command that failed."""
    output, _, ending = result.rstrip().rpartition("\n")
    if not (ending.startswith("<") and ending.endswith(">") and _EXIT in ending):
        return result, False
    code = ending[:-1].rpartition(_EXIT)[2]
    return (output, False) if code == "0" else (f"Exit code {code}\n{output}", True)


def awaited_answer(path: str, stopped_at: str) -> str:
    """Stop does not carry the answer, and the file is written about a tenth of a second late."""
    deadline = time.monotonic() + _WAIT_SECONDS * path.endswith("/events.jsonl")
    while True:
        answer, is_written = "", False
        for entry in _latest(path):
            is_written = is_written or str(entry.get("timestamp")) >= stopped_at
            message = next(translated([entry]), None)
            if message and isinstance(text := message["message"]["content"], str):
                answer = text if message["type"] == "assistant" else ""
                break
        if is_written:
            return answer
        if time.monotonic() >= deadline:
            # What is there may be an earlier turn's.
            return ""
        time.sleep(0.02)


def _latest(path: str) -> Iterator[dict[str, Any]]:
    lines = []
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        lines = file.read().split(b"\n")
    for line in reversed(lines):
        with contextlib.suppress(*_MISSHAPEN):
            yield {**light_json.loads(line)}


def _message(entry: Any) -> dict[str, Any] | None:
    sort, data = entry["type"], entry["data"]
    about = {"type": "user", "timestamp": entry["timestamp"]}
    if entry.get("agentId") or data.get("parentToolCallId"):
        return None
    # One with a source is from a skill, a hook or another agent.
    if (
        sort == "user.message"
        and data.get("source", "user") == "user"
        and not data.get("isAutopilotContinuation")
    ):
        return about | {"message": {"content": data["content"]}}
    if sort == "assistant.message" and data["content"].strip():
        return about | {"type": "assistant", "message": {"content": data["content"]}}
    if sort == "tool.execution_start":
        is_ours = data.get("mcpServerName") == "memoryd"
        given = data.get("arguments")
        call = {
            "type": "tool_use",
            "id": data["toolCallId"],
            "name": f"mcp__memoryd__{data['mcpToolName']}" if is_ours else data["toolName"],
            # A patch is bare text.
            "input": given if isinstance(given, dict) else {"input": given},
        }
        return about | {"type": "assistant", "message": {"content": [call]}}
    if sort == "tool.execution_complete":
        output, failed = _result(data)
        result = {
            "type": "tool_result",
            "tool_use_id": data["toolCallId"],
            "content": output,
            "is_error": failed,
        }
        return about | {"message": {"content": [result]}}
    return None


def _result(data: Any) -> tuple[str, bool]:
    if data["success"]:
        # `content` may end with what a hook has added.
        result = data.get("result", {})
        return outcome(result.get("detailedContent") or result.get("content", ""))
    error = data.get("error", {})
    return "[Request interrupted" if error.get("code") in _REFUSED else error.get("message", ""), True
