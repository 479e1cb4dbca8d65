"""What a sub-agent is told. It acts for its parent's conversation, and nothing of it is kept."""

from __future__ import annotations

from memoryd_cli.hooks import forks, injecting
from memoryd_cli.hooks.event import Event
from memoryd_cli.hooks.link import Link
from memoryd_protocol import host_limits
from memoryd_protocol.errors import MemorydError

# What the user wrote or pinned. The rest is for the agent that talks with them.
_SECTIONS = ("memory:custom", "memory:base", "memory:core", "memory:knowledge")


def concerns(event: Event) -> bool:
    delegates = event.name == "PreToolUse" and event.text("tool_name") in event.host.delegating_tools
    return (
        delegates
        or event.name == "SubagentStart"
        or (event.of_sub_agent and event.name == "UserPromptSubmit")
    )


def reply(home: str, event: Event) -> dict[str, object]:
    try:
        output = (
            _at_start(Link(home), event) if event.name == "SubagentStart" else _on_task(Link(home), event)
        )
    except MemorydError:
        # The parent's next prompt reports it.
        return {}
    return {"hookSpecificOutput": {"hookEventName": event.name, **output}} if output else {}


def _at_start(link: Link, event: Event) -> dict[str, object]:
    if forks.is_forked_sub_agent(event):
        return {}
    sections = link.call("prompt.sections", {**event.caller, **event.host.limit})["sections"]
    texts = [each["text"] for each in sections if each["name"] in _SECTIONS]
    texts.append(link.call("prompt.context", {**event.caller, "sub_agent": {}})["text"])
    while not host_limits.fits(text := "\n\n".join(filter(None, texts)), **event.host.limit) and texts[1:]:
        del texts[-2]
    return {"additionalContext": text} if text else {}


def _on_task(link: Link, event: Event) -> dict[str, object]:
    task = event.tool_input.get("prompt") if event.name == "PreToolUse" else event.prompt
    if not task or not isinstance(task, str):
        return {}
    sub_agent = {"task": injecting.ends(task), "forked": forks.is_forked_sub_agent(event)}
    if not (text := link.call("prompt.context", {**event.caller, "sub_agent": sub_agent})["text"]):
        return {}
    if event.name == "PreToolUse":
        # Context would go to the parent, and SubagentStart does not say which of several tasks is its own.
        return {"updatedInput": event.tool_input | {"prompt": f"{task}\n\n{text}"}}
    return {"additionalContext": text}
