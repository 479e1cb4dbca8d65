"""What a host tells a hook."""

import os

from memoryd_cli.hooks.hosts import HOSTS

# What the host writes in the human's name.
_OPENING = (
    r"(?m)^[ \t]*<(system-reminder|task-notification|teammate-message|command-message|local-command-[a-z]+"
    r"|bash-(?:input|stdout|stderr)|ide_[a-z_]+|user-prompt-submit-hook)\b[^>]{0,2000}+>"
)
_INTERRUPTED = "[Request interrupted by user"


def humans_words(text: str) -> str:
    done = text.find("]") + 1 if text.startswith(_INTERRUPTED) else 0
    # Compiling a pattern takes longer than all else that a hook does.
    if "</" not in text:
        return text[done:]
    import re

    # Known beforehand, so that a tag that is never closed costs no search.
    last_closed = {each[1]: each.start() for each in re.finditer(r"</([a-z_-]+)>", text)}
    kept = []
    for tag in re.finditer(_OPENING, text):
        if tag.start() >= done and last_closed.get(tag[1], -1) >= tag.end():
            kept.append(text[done : tag.start()])
            done = text.index(closing := f"</{tag[1]}>", tag.end()) + len(closing)
    return "".join([*kept, text[done:]])


def project_directory(cwd: str, started_in: str | None) -> str:
    """Claude Code's `cwd` follows the agent's `cd`, and outside a repository each folder is another project."""
    if not started_in or not cwd.startswith(os.path.join(started_in, "")):
        return cwd
    folder = cwd
    while folder:
        if os.path.exists(f"{folder}/.git"):
            return cwd
        folder = folder.rpartition("/")[0]
    return started_in


class Event:
    def __init__(self, agent: str, payload: object) -> None:
        if not isinstance(payload, dict):
            raise ValueError("the event must be a JSON object")
        self._payload = payload
        if not (id := self.text("session_id")):
            raise ValueError("the event has no session_id")
        self.host = HOSTS[agent]
        self.name = self.text("hook_event_name")
        self.of_sub_agent = bool(payload.get("agent_id"))
        self.prompt = humans_words(self.text("prompt")).strip()
        self.cwd = os.path.abspath(self.text("cwd"))
        project = project_directory(self.cwd, self.host.started_in())
        self.caller = {"session": f"{agent}:{id}", "cwd": project, "agent": agent}
        self.file_name = f"{agent}-{id.encode(errors='replace').hex()[:200]}"

    def text(self, field: str) -> str:
        value = self._payload.get(field)
        return value if isinstance(value, str) else ""
