"""Groups and tags. A group is named by its name, in any case."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta

from memoryd_protocol.common import Change, Name, Params, Result, Tags
from memoryd_protocol.memories import Priority, Scope
from memoryd_protocol.recall import Reach

Description = Annotated[str, Meta(max_length=500)]


class Group(Result, frozen=True, kw_only=True):
    name: str
    description: str
    tags: list[str]
    priority: int
    auto_summary: bool
    # The scope of a write into it that states none.
    scope: Scope | None
    built_in: bool
    # Active memories that the caller can see, without hidden ones.
    count: int
    # Whether the caller's session writes its summaries here, and whether it applies this group.
    bound: bool
    applied: bool


class Groups(Result, frozen=True, kw_only=True):
    groups: list[Group]


class ListGroups(Params, frozen=True):
    scope: Reach | None = None
    # Also counts what the project's other sessions keep, which choosing a group reaches.
    every_session: bool = False


class ChangeGroup(Change, frozen=True):
    group: Name


class CreateGroup(ChangeGroup, frozen=True):
    description: Description | None = None
    tags: Tags | None = None
    priority: Priority | None = None
    auto_summary: bool | None = None
    # On update, this also moves the memories that the caller can see. "none" only clears the default.
    scope: Literal["global", "project", "session", "none"] | None = None


class UpdateGroup(CreateGroup, frozen=True):
    # The new name.
    name: Name | None = None


class GroupChanged(Result, frozen=True, kw_only=True):
    # After a delete, the default group.
    group: Group
    moved: int = 0
    # Not moved, because their scope was set on their own or they have no session to go to.
    spared: int = 0


class TagCount(Result, frozen=True, kw_only=True):
    tag: str
    count: int
    system: bool


class TagCounts(Result, frozen=True, kw_only=True):
    tags: list[TagCount]


class ListTags(ListGroups, frozen=True):
    pass
