"""The model's tools. Each is a thin layer over public methods; clients only relay them."""

from __future__ import annotations

from functools import cache

import trio

from memoryd.bus.port import Port
from memoryd.messages.control import Config
from memoryd.rules.secrets.redaction import redact
from memoryd.rules.text.containers import escape
from memoryd.tools import curate, drafts, groups, identity, recall, timeline, update, write
from memoryd.tools.definition import Call, Definition, Refusal
from memoryd.tools.plugins import agent_memory, dsh_memory, vault
from memoryd_protocol.common import Language
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.prompts import CallTool, Tool, ToolResult

_OWN = (
    *(write.WRITE, recall.RECALL, update.UPDATE, update.FORGET, drafts.DRAFTS),
    *(groups.GROUP, groups.APPLY, identity.READ_USER, timeline.BROWSE, timeline.SUMMARIZE, curate.CURATE),
)
# By the values of `tools.set`.
_SETS: dict[str, tuple[Definition, ...]] = {
    "memoryd": _OWN,
    "agent-memory": agent_memory.TOOLS,
    "dsh-memory": dsh_memory.TOOLS,
    "vault": vault.TOOLS,
}


@cache
def describe(tool_set: str, language: Language) -> list[Tool]:
    return [tool.describe(language) for tool in _SETS[tool_set]]


async def call(port: Port, config: Config, request: CallTool) -> ToolResult:
    """Masked, since what was stored under older rules may hold a secret."""
    result = await _result(port, config, request)
    return ToolResult(text=await trio.to_thread.run_sync(redact, result.text), is_error=result.is_error)


async def _result(port: Port, config: Config, request: CallTool) -> ToolResult:
    offered = {tool.name: tool for tool in _SETS[config.settings.tools.set]}
    try:
        if (tool := offered.get(request.name)) is None:
            raise MemorydError(
                "not_found", f"there is no tool {request.name!r}; there are {', '.join(offered)}"
            )
        return ToolResult(text=await tool.use(Call(port, config, request)))
    except Refusal as refusal:
        return ToolResult(text=str(refusal), is_error=True)
    except MemorydError as error:
        return ToolResult(text=escape(f"Error ({error.type}): {error.message}"), is_error=True)
