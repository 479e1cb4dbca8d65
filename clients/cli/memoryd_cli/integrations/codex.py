"""Codex: hooks in `hooks.json`, and an MCP server in `config.toml`."""

from pathlib import Path

from memoryd_cli.integrations import entries, host_files
from memoryd_cli.integrations.plan import Plan, chosen_folder
from memoryd_cli.integrations.toml_file import TomlFile
from memoryd_protocol.local.home import Home

NAME = "codex"
# Trust is Codex's safeguard against programs that edit its files, so it is never ours to give.
TRUST_STEP = (
    "Codex skips new or changed hooks until you trust them: start it, type /hooks and trust memoryd's."
)
_SERVER = ("mcp_servers", entries.SERVER_NAME)
_APPROVAL = (*_SERVER, "default_tools_approval_mode")


def folder() -> Path:
    return chosen_folder("CODEX_HOME") or Path.home() / ".codex"


def plan(home: Home, remove: bool) -> Plan:
    files = [
        host_files.Hooks(folder() / "hooks.json", NAME),
        host_files.TomlServers(folder() / "config.toml", NAME),
    ]
    return host_files.plan(files, home, remove, TRUST_STEP)


def allow(plan: Plan) -> Plan:
    return plan.allowing_tools(folder() / "config.toml", _with_approval)


def _with_approval(content: bytes | None) -> bytes | None:
    """It stands in our table, and goes with it. A mode that the user chose stays."""
    file = TomlFile(content)
    if file.get(_APPROVAL) is not None or not entries.server_installation(file.get(_SERVER), NAME):
        return content
    file.add_beside((*_SERVER, "command"), _APPROVAL[-1], "approve")
    return file.content()
