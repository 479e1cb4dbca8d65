"""Claude Code: hooks in the user's settings, and an MCP server at user scope."""

from pathlib import Path

from memoryd_cli.integrations import host_files
from memoryd_cli.integrations.json_file import JsonFile
from memoryd_cli.integrations.plan import Plan, chosen_folder
from memoryd_protocol.local.home import Home

NAME = "claude-code"
_NEXT_STEP = "Restart it if it is running."
_ALLOWED = ("permissions", "allow")
# It means the same as `mcp__memoryd`, which people write, so a removal can tell ours from theirs.
_RULE = "mcp__memoryd__*"


class _Settings(host_files.Hooks):
    def without_entries(self, content: bytes, original: bytes | None) -> bytes:
        file, earlier = JsonFile(content), JsonFile(original)
        if _RULE in _rules(file) and _RULE not in _rules(earlier):
            file.remove((*_ALLOWED, _rules(file).index(_RULE)), earlier)
        return super().without_entries(file.content(), original)


def folder() -> Path:
    return chosen_folder("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def plan(home: Home, remove: bool) -> Plan:
    # Beside the folder by default, and inside one that was chosen.
    state = (chosen_folder("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    files = [_Settings(folder() / "settings.json", NAME), host_files.JsonServers(state, NAME)]
    return host_files.plan(files, home, remove, _NEXT_STEP)


def allow(plan: Plan) -> Plan:
    return plan.allowing_tools(folder() / "settings.json", _with_rule)


def _with_rule(content: bytes | None) -> bytes | None:
    file = JsonFile(content)
    file.get(_ALLOWED[:1], dict)
    rules = file.get(_ALLOWED, list) or []
    if _RULE in rules or "mcp__memoryd" in rules:
        return content
    file.put((*_ALLOWED, len(rules)), _RULE)
    return file.content()


def _rules(file: JsonFile) -> list[object]:
    rules = file.get(_ALLOWED)
    return rules if isinstance(rules, list) else []
