"""Which memory tools a turn used. No event names them, and a turn that saved a memory needs no draft of it.

The hosts call these files internal, so whatever does not fit is passed over.
"""

import contextlib
import os

from memoryd_protocol.local import light_json

_MOST_BYTES = 8 * 1024 * 1024
_CLAUDE_PREFIX = "mcp__memoryd__"


def length(path: str) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return 0


def tools_used(path: str, offset: int) -> list[str]:
    """Those that succeeded after `offset`."""
    calls: dict[str, str] = {}
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        file.seek(max(offset, length(path) - _MOST_BYTES))
        for line in file:
            if b"memoryd" in line or (calls and b"is_error" in line):
                with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
                    _note(calls, line)
    return sorted({name[:200] for name in calls.values()})


def _note(calls: dict[str, str], line: bytes) -> None:
    entry = light_json.loads(line)
    if entry["type"] == "event_msg":
        item = entry["payload"]["item"]
        if (item["type"], item["server"], item["status"]) == ("McpToolCall", "memoryd", "completed"):
            calls[item["tool"]] = str(item["tool"])
    elif entry["type"] in ("assistant", "user"):
        for block in entry["message"]["content"]:
            if block["type"] == "tool_use" and block["name"].startswith(_CLAUDE_PREFIX):
                calls[block["id"]] = block["name"].removeprefix(_CLAUDE_PREFIX)
            elif block.get("is_error"):
                calls.pop(block["tool_use_id"], None)
