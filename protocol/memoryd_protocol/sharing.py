"""Sharing with a team: memories as files in the repository."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from memoryd_protocol.common import Id, Params, Result
from memoryd_protocol.memories import Memory

FOLDER = ".memory"
# The writer of every memory that is read from there.
REPOSITORY = "repository"


def is_note(memory: Memory) -> bool:
    """Whether it is the repository's. One that a person has reworded or confirmed is their own."""
    return memory.origin.by == REPOSITORY and not memory.confirmed


class Share(Params, frozen=True):
    # Of memories or drafts.
    ids: Annotated[Sequence[Id], Meta(min_length=1, max_length=100)]
    # Only say what would be written.
    dry_run: bool = False


class SharedFile(Result, frozen=True, kw_only=True):
    id: str
    path: str
    content: str
    # Whether it was shared before, and its file is overwritten.
    replaces: bool = False


class Shared(Result, frozen=True, kw_only=True):
    files: list[SharedFile]
