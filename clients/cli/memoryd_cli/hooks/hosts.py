"""How the hosts differ."""

import os


class Host:
    def __init__(
        self,
        events: tuple[str, ...],
        limit_name: str,
        limit: int,
        watched_tools: dict[str, str],
        start_variable: str = "",
        delegating_tools: tuple[str, ...] = (),
    ) -> None:
        self.events = (*events, *watched_tools)
        # Their `prompt` is a sub-agent's task. A host with none sends UserPromptSubmit for the sub-agent.
        self.delegating_tools = delegating_tools
        # Event to the tools for which its hook runs.
        self.matchers = {"PreToolUse": "|".join(delegating_tools)} if delegating_tools else {}
        self.matchers |= watched_tools
        self._start_variable = start_variable
        # Past this, the host puts the context in a file and shows the model only a preview.
        self.limit = {limit_name: limit}

    def started_in(self) -> str | None:
        """The directory in which the conversation began, if the host says."""
        return os.environ.get(self._start_variable)


_SHARED = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd", "SubagentStart")
HOSTS = {
    "claude-code": Host(
        (*_SHARED, "PostCompact", "PreToolUse"),
        "max_chars",
        10_000,
        {"PostToolUse": "Bash|Read|Edit|MultiEdit|Write|NotebookEdit", "PostToolUseFailure": "Bash"},
        "CLAUDE_PROJECT_DIR",
        ("Agent", "Task"),
    ),
    # Its limit is 2,500 tokens, which it takes to be four bytes each. Its PostCompact carries no summary.
    # It reads files in the shell, and its PostToolUse follows failures too, with no exit code.
    "codex": Host(_SHARED, "max_bytes", 10_000, {"PostToolUse": "Bash|apply_patch"}),
}
