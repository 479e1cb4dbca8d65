"""What each set of tools calls an operation, so that no text names a tool which is not offered."""

from __future__ import annotations

from typing import NamedTuple

from memoryd.messages.control import Config
from memoryd.rules.text.phrases import Phrase

# A set with no tool for the user's profile reads it by recalling this.
PROFILE = "user.md"


class ToolNames(NamedTuple):
    """A tool's name, and after a space the arguments that select the operation. Empty: the set has none."""

    write: str
    recall: str
    forget: str
    read_user: str
    update: str = ""
    list_drafts: str = ""
    promote: str = ""
    group: str = ""
    apply: str = ""
    drill_down: str = ""


SETS = {
    "memoryd": ToolNames(
        write="memory_write",
        recall="memory_recall",
        forget="memory_forget",
        read_user="memory_read_user",
        update="memory_update",
        list_drafts="memory_drafts",
        promote="memory_drafts",
        group="memory_group",
        apply="memory_apply",
        drill_down="memory_browse",
    ),
    "agent-memory": ToolNames(
        write="remember",
        recall="recall",
        forget="forget",
        read_user=f'recall query="{PROFILE}"',
        update="update",
        list_drafts="memory_check",
    ),
    "dsh-memory": ToolNames(
        write="memory action=add",
        recall="memory_recall",
        forget="memory action=remove",
        read_user="memory_read_user",
        update="memory action=replace",
        list_drafts="memory_drafts",
        promote="memory_drafts",
    ),
    "vault": ToolNames(
        write="memory_write",
        recall="memory_recall",
        forget="memory_assign hidden=true",
        read_user=f'memory_recall id="{PROFILE}"',
        group="memory_group",
        apply="memory_apply",
    ),
}


def in_force(config: Config) -> ToolNames:
    return SETS[config.settings.tools.set]


def can_apply(config: Config, agent: str | None) -> bool:
    """Claude Code's tool calls name no session, so it is not offered the tools that need one."""
    return bool(in_force(config).apply) and agent != "claude-code"


def say(phrase: Phrase, config: Config, **values: object) -> str:
    """The phrase may use any field of `ToolNames` as a placeholder."""
    return phrase(config.language, **(in_force(config)._asdict() | values))
