"""Codex: hooks in `hooks.json`, and an MCP server in `config.toml`."""

from pathlib import Path

from memoryd_cli.integrations import host_files
from memoryd_cli.integrations.plan import Plan, chosen_folder
from memoryd_protocol.local.home import Home

NAME = "codex"
# Trust is Codex's safeguard against programs that edit its files, so it is never ours to give.
TRUST_STEP = (
    "Codex skips new or changed hooks until you trust them: start it, type /hooks and trust memoryd's."
)
# It applies to all of the user's servers, so it is theirs to set.
_WAIT_STEP = (
    "`codex exec` may begin before the memory tools have loaded. "
    "To make it wait, put `mcp_optional_startup_grace_ms = 10000` at the top of config.toml."
)


def folder() -> Path:
    return chosen_folder("CODEX_HOME") or Path.home() / ".codex"


def plan(home: Home, remove: bool) -> Plan:
    files = [
        host_files.Hooks(folder() / "hooks.json", NAME),
        host_files.TomlServers(folder() / "config.toml", NAME),
    ]
    return host_files.plan(files, home, remove, f"{TRUST_STEP} {_WAIT_STEP}")
