"""What becomes of a statement that a model drew from a conversation."""

from __future__ import annotations

import re
from datetime import date, timedelta
from typing import get_args

from memoryd.messages.refining import UNTIL, Statement
from memoryd.rules.memory.writing import AUTO_PIN_IMPORTANCE
from memoryd_protocol.memories import Kind, WriteMemory

# A `fact` would never cool, however wrong the model was.
_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind) if kind not in ("fact", "episode")}
_DAYS = {"yesterday": -1, "today": 0, "tomorrow": 1, "昨天": -1, "昨日": -1, "今天": 0, "明天": 1}
# Not in code or quotes, not as a name (the Today tab), and not across two words as in 说明天气.
_RELATIVE_DAY = re.compile(
    r"`[^`]*`|\"[^\"]*\"|“[^”]*”|\w (?:Yesterday|Today|Tomorrow)"
    r"|((?<![\w./-])(?i:yesterday|today|tomorrow)(?![\w(/-]|\.\w)"
    r"|昨[天日]|(?<![如至])今天|(?<![说证表声聪文透发查指写注])明天)"
)
# In a rule, as in "always use today's date", the word means whichever day it is then.
_STANDING = re.compile(
    r"\b(?:always|never|each|every|daily|whenever|shows|lists|displays|returns|defaults?)\b"
    r"|每|总是|一律|以后|始终|默认|显示",
    re.IGNORECASE,
)


def with_dates(text: str, day: date) -> str:
    def dated(match: re.Match[str]) -> str:
        return (day + timedelta(days=_DAYS[match[1].lower()])).isoformat() if match[1] else match[0]

    return text if _STANDING.search(text) else _RELATIVE_DAY.sub(dated, text)


def last_day(reason: str | None) -> str | None:
    """Of a hold, if its reason names one."""
    found = re.fullmatch(UNTIL + r"(\d{4}-\d\d-\d\d)", reason or "")
    return found[1] if found else None


def as_write(statement: Statement) -> WriteMemory:
    """Only the user's word about their own taste is a preference, and only that may earn a pin."""
    kind = _KINDS.get(statement.kind, "knowledge" if statement.kind == "fact" else "note")
    from_user = statement.said_by == "user"
    if kind == "preference" and (not from_user or statement.about == "other" or statement.until):
        kind = "note"
    most = AUTO_PIN_IMPORTANCE if kind == "preference" else AUTO_PIN_IMPORTANCE - 1
    return WriteMemory(
        f"{statement.text} ({UNTIL}{statement.until})"
        if statement.until not in statement.text
        else statement.text,
        kind=kind,
        importance=min(statement.importance, most),
        epistemic="observed" if from_user else "inferred",
        cues=statement.cues,
        files=statement.files,
        about_user=(kind == "preference" and statement.everywhere and bool(statement.quote)) or None,
    )
