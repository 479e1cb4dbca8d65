"""What a harness adds after a call of a tool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from memoryd_protocol.common import Name, Params, Result
from memoryd_protocol.events import Step


class GetMoment(Params, frozen=True):
    # Of the call that has just ended. A `file` is absolute, or relative to the repository's root.
    steps: Annotated[Sequence[Step], Meta(max_length=200)]
    # Each sub-agent is told once, apart from its session.
    sub_agent_id: Name | None = None


class Told(Result, frozen=True, kw_only=True):
    # Both are nearly always empty. The line is for the user, and never the model.
    text: str
    line: str = ""
