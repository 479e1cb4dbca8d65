"""Projects. One is named by its id, its name if no other has it, or a directory; by default, by `cwd`."""

from __future__ import annotations

from memoryd_protocol.common import Change, Directory, Name, Params, Result

# The id of the project that holds the conversations imported as global. Every open project searches them.
GLOBAL_CHATS = "910ba1c4a7500000"


class Project(Result, frozen=True, kw_only=True):
    id: str
    name: str
    aliases: list[str]
    off: bool
    isolated: bool
    memories: int
    messages: int


class Projects(Result, frozen=True, kw_only=True):
    projects: list[Project]
    # The id of the caller's project, if anything was stored there yet.
    current: str | None = None


class ListProjects(Params, frozen=True):
    pass


class UpdateProject(Change, frozen=True):
    name: Name | None = None
    off: bool | None = None
    isolated: bool | None = None
    # Whether `.dsh/memory.yml`, as it is now, may widen anything. Only a person can trust it.
    trusted: bool | None = None


class LinkProject(Change, frozen=True):
    """Makes `project` part of `to`, with everything that it holds."""

    to: Directory


class SplitProject(Change, frozen=True):
    """Makes `cwd` and what lies below it a new, empty project."""

    name: Name | None = None
