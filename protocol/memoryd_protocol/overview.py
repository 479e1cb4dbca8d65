"""What is known about a project, for a person to look over."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from memoryd_protocol.common import Limit, Params, Result
from memoryd_protocol.conflicts import Ground


class GetOverview(Params, frozen=True):
    # For each list.
    limit: Limit = 20


class Known(Result, frozen=True, kw_only=True):
    id: str
    sort: Literal["draft", "memory"]
    text: str
    at: datetime
    # A draft's signal, or a memory's kind.
    kind: str
    # A draft's speaker, or a memory's writer.
    by: str
    project: str | None
    # Other projects are told it too.
    everywhere: bool
    confirmed: bool = False
    # Of a draft: where it was said, and in how many conversations.
    session: str | None = None
    turn: int | None = None
    branch: str | None = None
    count: int = 1


class Changed(Result, frozen=True, kw_only=True):
    older: Known
    newer: Known
    # "superseded": the older is a memory that was archived for the newer.
    ground: Ground | Literal["superseded"]


class Overview(Result, frozen=True, kw_only=True):
    """Each list has the newest first. Only `changes` holds anything that is outdated."""

    rules: list[Known]
    changes: list[Changed]
    open_work: list[Known]
    # The rest.
    lately: list[Known]
