"""The time, and whether the machine's clock can be trusted."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from memoryd_protocol.common import Result


class Clock(Result, frozen=True, kw_only=True):
    now: datetime
    source: Literal["network", "local"]
    trusted: bool
    # Why it is not trusted.
    doubt: str | None = None
    # The `timezone` setting, with `auto` resolved. Dates are shown and filtered in it.
    timezone: str | None = None
