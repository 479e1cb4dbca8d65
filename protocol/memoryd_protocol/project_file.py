"""`.dsh/memory.yml`. It comes from a repository, so it can name no endpoint, deletion or other project."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from memoryd_protocol.common import Result

Layer = Literal["fact", "knowledge", "episodic"]
Most = Annotated[int, Meta(ge=0, le=10**9)]


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Timeline(_Table, frozen=True):
    day: bool = True
    week: bool = True
    month: bool = True
    year: bool = True
    # Accepted so that older files load. Only the user's own config.toml can delete episodes.
    archive: Literal["keep", "delete"] = "keep"


class Inject(_Table, frozen=True):
    enabled: bool = True
    max_bytes: Most | None = None
    max_entries: Most | None = None


class ProjectSettings(_Table, frozen=True):
    scope: Literal["workspace", "global-first", "global"] = "workspace"
    layers: tuple[Layer, ...] = ("fact", "knowledge", "episodic")
    auto_sink: bool = True
    timeline: Timeline = field(default_factory=Timeline)
    weekly_template: Annotated[str, Meta(max_length=2_000)] = ""
    max_entries: Most | None = None
    inject: Inject = field(default_factory=Inject)


class ProjectFile(Result, frozen=True, kw_only=True):
    path: str | None = None
    settings: ProjectSettings = field(default_factory=ProjectSettings)
    # Of its content, which is what a person trusts.
    digest: str | None = None
    # The keys that would widen something, and are at their defaults until the file is trusted.
    untrusted: list[str] = field(default_factory=list)
    # If the file is broken: where and how. The settings are then at their narrowest.
    problem: str | None = None
