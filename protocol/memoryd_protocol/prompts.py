"""What a harness puts in front of the model: sections, context and tools."""

from __future__ import annotations

from typing import Any

from msgspec import Struct, field

from memoryd_protocol.common import Change, Counter, Name, Params, Result


class Fork(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The session whose history another begins with."""

    session: Name
    # For a fork from an earlier point: the last `cursor` and the last turn's `seq` that it holds.
    cursor: Counter | None = None
    seq: Counter | None = None


class SubAgent(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Without one, it is given what holds for any task. With one, only what bears on it besides.
    task: str | None = None
    # It holds its parent's history.
    forked: bool = False


class GetSections(Params, frozen=True):
    # The harness counts the session's compactions. Unstated: unchanged.
    epoch: Counter | None = None
    # For a host that limits what it takes, in UTF-16 units or UTF-8 bytes, with a blank line between sections.
    # They apply when the sections are made: whole sections are left out until the rest fits.
    max_chars: Counter | None = None
    max_bytes: Counter | None = None
    # A new session starts with that one's sections, and counts as told what that was told.
    fork_of: Fork | None = None


class Section(Result, frozen=True, kw_only=True):
    name: str
    order: int
    text: str


class Sections(Result, frozen=True, kw_only=True):
    sections: list[Section]


class GetContext(Params, frozen=True):
    # The user's new message, at the first step of a turn.
    text: str | None = None
    epoch: Counter | None = None
    # From the last reply that arrived, 0 before the first. Unstated: the last reply did arrive.
    cursor: Counter | None = None
    # The text is for a sub-agent of the session, which itself stays as it is.
    sub_agent: SubAgent | None = None


class Context(Result, frozen=True, kw_only=True):
    text: str
    cursor: int
    # The text tells of a compaction's checkpoint, and an idle agent should be woken for it.
    wake: bool = False
    # For the user and never the model: one line on what was recalled, learned or retired. Often empty.
    line: str = ""


class Tool(Result, frozen=True, kw_only=True):
    name: str
    description: str
    parameters: dict[str, Any]
    # The rest is for the harness, not the model. Warming what was recalled does not count as a change.
    read_only: bool = False
    # It is for rewriting, moving or retiring what is stored, and not just for adding to it.
    destructive: bool = False
    # It is of no use to a caller that names no session.
    needs_session: bool = False
    # It can only fail while `model.list` is empty.
    needs_model: bool = False


class Tools(Result, frozen=True, kw_only=True):
    tools: list[Tool]


class CallTool(Change, frozen=True):
    name: Name
    arguments: Any = field(default_factory=dict)


class ToolResult(Result, frozen=True, kw_only=True):
    text: str
    is_error: bool = False
