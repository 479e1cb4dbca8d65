"""Sessions: the conversations that the daemon has heard from."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from memoryd_protocol.common import Counter, Limit, Params, Result


class ListSessions(Params, frozen=True):
    scope: Literal["all"] | None = None
    limit: Limit = 50
    offset: Counter = 0


class Session(Result, frozen=True, kw_only=True):
    id: str
    project: str
    agent: str | None
    # Its latest summary's title, else the start of its first message, else empty.
    title: str
    seen_at: datetime


class Sessions(Result, frozen=True, kw_only=True):
    sessions: list[Session]
