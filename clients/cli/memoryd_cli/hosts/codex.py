from __future__ import annotations

from memoryd_cli.hosts import TURN_EVENTS, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_cli.integrations.host_files import HostFile


class Codex(Host):
    name = program = "codex"
    title = "Codex"
    folder_variable, default_folder = "CODEX_HOME", "~/.codex"
    # Trust is Codex's safeguard against programs that edit its files, so it is never ours to give.
    next_step = (
        "Codex skips new or changed hooks until you trust them: start it, type /hooks and trust memoryd's."
    )
    unchecked = (
        "Its hooks run only if you have trusted them, which is not checked.",
        "Type /hooks in Codex.",
    )

    changes = "Hooks in `hooks.json`; the MCP server and its approval mode in `config.toml`"
    lacks = "Checkpoints; the line in plain `codex exec`"
    tested = "0.177.3, as `codex exec` and in a terminal"

    hook_file = "hooks.json"
    # Its PostCompact carries no summary. Its PostToolUse follows failures too, with no exit code.
    events = (*TURN_EVENTS, "SubagentStart", "PostToolUse")
    # It reads files in the shell.
    matchers = {"PostToolUse": "Bash|apply_patch"}
    # 2,500 tokens, which it takes to be four bytes each.
    limit = {"max_bytes": 10_000}

    importer, log_name, log_folders = "codex_rollouts", "rollout", ("sessions", "archived_sessions")

    def files(self) -> list[HostFile]:
        from memoryd_cli.integrations.host_files import Hooks, TomlServers

        return [
            Hooks(self.folder() / self.hook_file, self.name, self.hook_entries),
            TomlServers(self.folder() / "config.toml", self.name),
        ]


HOST = Codex()
