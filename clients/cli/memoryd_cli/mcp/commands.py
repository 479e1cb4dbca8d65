"""MCP prompts, which a host offers as slash commands. They name no tool, since `tools.set` chooses the names."""

from typing import NamedTuple

from memoryd_cli.mcp.wire import INVALID_PARAMS, Json, RpcError


class _Command(NamedTuple):
    description: str
    argument: str
    request: str
    # What it is about when the command has no words after it.
    otherwise: str


_COMMANDS = {
    "remember": _Command(
        "Save something in long-term memory",
        "text",
        "Save this with memoryd's tools, in my language, so that it makes sense in another conversation. "
        "If it changes a stored memory, correct that one. Tell me in one line what you saved.",
        "What this conversation has settled that will matter later.",
    ),
    "recall": _Command(
        "Search long-term memory",
        "query",
        "Search for this with memoryd's tools, and tell me what is stored and from when. If nothing is, say so.",
        "What we are working on.",
    ),
    "forget": _Command(
        "Retire something from long-term memory",
        "query",
        "Search for this with memoryd's tools, retire the memories that say it, and tell me which they were. "
        "If it is unclear which I mean, ask first.",
        "I have not said what. Ask me.",
    ),
}


def listed() -> list[Json]:
    return [
        {
            "name": name,
            "description": each.description,
            "arguments": [{"name": each.argument, "required": False}],
        }
        for name, each in _COMMANDS.items()
    ]


def expanded(name: str, arguments: dict[str, str]) -> Json:
    if (command := _COMMANDS.get(name)) is None:
        raise RpcError(INVALID_PARAMS, f"There is no prompt {name!r}; there are {', '.join(_COMMANDS)}.")
    if unknown := arguments.keys() - {command.argument}:
        raise RpcError(INVALID_PARAMS, f"{name} takes `{command.argument}`, not `{min(unknown)}`.")
    text = f"{command.request}\n\n{arguments.get(command.argument, '').strip() or command.otherwise}"
    message = {"role": "user", "content": {"type": "text", "text": text}}
    return {"description": command.description, "messages": [message]}
