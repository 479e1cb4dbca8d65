from __future__ import annotations

from memoryd_cli.hosts import TURN_EVENTS, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_cli.integrations.host_files import HostFile


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    folder_variable, default_folder = "CLAUDE_CONFIG_DIR", "~/.claude"

    changes = (
        "Hooks and the permission `mcp__memoryd__*` in `settings.json`; "
        "the MCP server in `.claude.json` (by default in `~`)"
    )
    tested = "2.1.358, as `claude -p` and in a terminal"

    hook_file = "settings.json"
    events = (*TURN_EVENTS, "SubagentStart", "PostCompact", "PreToolUse", "PostToolUse", "PostToolUseFailure")
    delegating_tools = ("Agent", "Task")
    matchers = {
        "PreToolUse": "|".join(delegating_tools),
        "PostToolUse": "Bash|Read|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUseFailure": "Bash",
    }
    start_variable = "CLAUDE_PROJECT_DIR"

    importer, log_folders = "claude_transcripts", ("projects",)

    def files(self) -> list[HostFile]:
        from memoryd_cli.integrations.host_files import HooksAndPermissions, JsonServers
        from memoryd_cli.integrations.plan import chosen_folder

        # Beside the folder by default, and inside one that was chosen.
        state = (chosen_folder(self.folder_variable) or self.folder().parent) / ".claude.json"
        return [
            HooksAndPermissions(self.folder() / self.hook_file, self.name, self.hook_entries),
            JsonServers(state, self.name, fields={"type": "stdio"}),
        ]


HOST = ClaudeCode()
