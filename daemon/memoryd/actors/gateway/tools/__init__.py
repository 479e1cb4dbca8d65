"""The model's tools. Each is a thin layer over public methods; clients only relay them."""

from __future__ import annotations

from functools import cache

from memoryd.actors.gateway.tools import curate, drafts, groups, identity, recall, timeline, update, write
from memoryd.actors.gateway.tools.definition import Call, Definition
from memoryd.bus.port import Port
from memoryd.messages.control import Config
from memoryd.rules.containers import escape
from memoryd_protocol.common import Language
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.prompts import CallTool, Tool, ToolResult

_TOOLS: dict[str, Definition] = {
    tool.name: tool
    for tool in (
        *(write.WRITE, recall.RECALL, update.UPDATE, update.FORGET, drafts.DRAFTS),
        *(groups.GROUP, groups.APPLY, identity.READ_USER, timeline.BROWSE, timeline.SUMMARIZE, curate.CURATE),
    )
}


@cache
def describe(language: Language) -> list[Tool]:
    return [tool.describe(language) for tool in _TOOLS.values()]


async def call(port: Port, config: Config, request: CallTool) -> ToolResult:
    try:
        if (tool := _TOOLS.get(request.name)) is None:
            raise MemorydError(
                "not_found", f"there is no tool {request.name!r}; there are {', '.join(_TOOLS)}"
            )
        return ToolResult(text=await tool.run(Call(port, config, request), tool.checked(request.arguments)))
    except MemorydError as error:
        return ToolResult(text=escape(f"Error ({error.type}): {error.message}"), is_error=True)
