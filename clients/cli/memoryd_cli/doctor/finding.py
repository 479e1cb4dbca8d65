"""What a check says."""

from dataclasses import dataclass
from typing import Literal

# A note is something off or absent that may well be meant so.
Level = Literal["ok", "note", "fault"]
Verdict = tuple[Level, str, str | None]

RESTART = "Run `memoryd stop` and `memoryd start`."


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    text: str
    fix: str | None


def ok(text: str) -> Verdict:
    return "ok", text, None


def note(text: str, fix: str | None = None) -> Verdict:
    return "note", text, fix


def fault(text: str, fix: str) -> Verdict:
    return "fault", text, fix
