"""Cursor and VS Code also run the hooks of other hosts. Such an event is not that host's, and is passed over.

No variable alone can tell: an agent in an editor's terminal or extension inherits the editor's variables.
"""

from __future__ import annotations

import os


def is_another_hosts(name: str, sent: dict[str, object]) -> bool:
    if "cursor_version" in sent:
        return name != "cursor"
    folders = str(sent.get("transcript_path")).lower().split("/")[:-1]
    if folders[-2:] == ["github.copilot-chat", "transcripts"]:
        return True
    # VS Code may have no transcript yet, but always stamps its events, as Copilot's command does.
    if name == "claude-code":
        return "timestamp" in sent and folders[-2:-1] != ["projects"]
    if name != "copilot" or folders or "timestamp" not in sent or "COPILOT_PROJECT_DIR" in os.environ:
        return False
    return "cwd" not in sent or any(variable.startswith("VSCODE_") for variable in os.environ)
