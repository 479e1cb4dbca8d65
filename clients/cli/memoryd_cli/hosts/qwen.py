from __future__ import annotations

from memoryd_cli.hosts import TURN_EVENTS
from memoryd_cli.hosts.gemini import GeminiFamily
from memoryd_protocol.local.dialects import gemini_family as family

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Qwen(GeminiFamily):
    name = program = dialect = "qwen"
    title = "Qwen Code"
    folder_variable, default_folder = "QWEN_HOME", "~/.qwen"

    changes = "Hooks, and the MCP server with `trust`, in `settings.json`"
    lacks = (
        "Briefing of sub-agents; the line after a call of a tool; "
        "the prompt and its context in Vim mode, and in some editors"
    )
    tested = "0.24.4, as `qwen -p` and in a terminal"

    # What SubagentStart gives does not reach its own sub-agents.
    events = (*TURN_EVENTS, "PostCompact", "PostToolUse", "PostToolUseFailure")
    # It goes in the system prompt.
    replays_context_of_start = False
    shows_line_only_at_stop = True
    # Or the model must search for a tool before it can call it.
    server_fields = {"alwaysLoadTools": True}

    importer, log_name, log_folders = "qwen_chats", "chat", ("projects",)

    def payload(self, sent: dict[str, Any]) -> dict[str, Any]:
        match sent.get("hook_event_name"):
            case "PostToolUse" | "PostToolUseFailure":
                return sent | family.after_tool(sent)
            case "UserPromptSubmit":
                # It also fires for tools' results and other hooks' orders. Only this field is the user's.
                return sent | {"prompt": sent["submitted_prompt"]} if sent.get("submitted_prompt") else {}
        return sent


HOST = Qwen()
