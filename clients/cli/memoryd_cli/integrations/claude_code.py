"""Claude Code: hooks in the user's settings, and an MCP server at user scope."""

from pathlib import Path

from memoryd_cli.integrations import host_files
from memoryd_cli.integrations.plan import Plan, chosen_folder
from memoryd_protocol.local.home import Home

NAME = "claude-code"
_NEXT_STEP = (
    "Restart it if it is running. "
    "It asks before each memory tool, unless you allow mcp__memoryd in /permissions."
)


def folder() -> Path:
    return chosen_folder("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"


def plan(home: Home, remove: bool) -> Plan:
    # Beside the folder by default, and inside one that was chosen.
    state = (chosen_folder("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json"
    files = [host_files.Hooks(folder() / "settings.json", NAME), host_files.JsonServers(state, NAME)]
    return host_files.plan(files, home, remove, _NEXT_STEP)
