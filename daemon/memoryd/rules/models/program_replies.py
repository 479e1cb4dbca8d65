"""What a lent program's output means. A failure's `text` is the program's own words, not yet masked."""

from __future__ import annotations

import re
from collections.abc import Sequence

import msgspec
from msgspec import Struct, field

from memoryd.rules.models import failures
from memoryd.rules.models.failures import NOTHING, Reply, Tokens

_DROPPED_FLAG = re.compile(
    r"^error: (?:unknown (?:option|feature|configuration)|unexpected argument|invalid value|option ).*",
    re.IGNORECASE | re.MULTILINE,
)
_STATUS = re.compile(r"\bstatus:? (\d{3})\b")
_QUOTA = re.compile(r"usage limit|quota|credit|spend cap", re.IGNORECASE)
_PASSING = re.compile(r"connect|timed out|high demand|capacity|overloaded", re.IGNORECASE)
_LOGGED_TOOLS = re.compile(r'"tools":\[(?!\])')
_CODEX_ITEMS_OF_TEXT = ("agent_message", "reasoning", "error")


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    # Claude Code counts these apart.
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0


class _Item(Struct):
    type: str = ""
    text: str = ""


class _Error(Struct):
    message: str = ""


class Event(Struct):
    """A line of either program's output."""

    type: str
    usage: _Usage = field(default_factory=_Usage)
    subtype: str = ""
    tools: list[object] | None = None
    is_error: bool = False
    api_error_status: int | None = None
    stop_reason: str | None = None
    result: str = ""
    item: _Item | None = None
    error: _Error | str | None = None


def event(line: bytes) -> Event | None:
    try:
        return msgspec.json.decode(line, type=Event)
    except (ValueError, RecursionError):
        return None


def stopped(why: str, said: str = "") -> Reply:
    return Reply("pause", said, reason=f"stopped until the program changes: {why}", used=NOTHING)


def is_stop(reply: Reply) -> bool:
    return reply.reason.startswith(stopped("").reason)


def of_claude(events: Sequence[Event]) -> Reply | None:
    last = events[-1]
    if last.subtype == "init" and last.tools != []:
        # Its request may be on its way.
        return stopped("it offers the model a tool")._replace(used=None)
    if last.type == "user":
        # It asks the model to go on after a cut, up to three times, and would return only the last piece.
        return failures.completed("", "length", None)
    if last.type != "result":
        return None
    if last.is_error:
        return _refusal(last.api_error_status, last.result or last.subtype)
    if not any(each.subtype == "init" for each in events):
        return stopped("it no longer says which tools it offers")._replace(used=_used(last))
    return failures.completed(
        last.result, "length" if last.stop_reason == "max_tokens" else None, _used(last)
    )


def of_codex(events: Sequence[Event]) -> Reply | None:
    last = events[-1]
    if last.item and last.item.type not in _CODEX_ITEMS_OF_TEXT:
        return stopped("it offers the model a tool")._replace(used=None)
    if last.type == "turn.failed":
        message = last.error.message if isinstance(last.error, _Error) else last.error or ""
        status = _STATUS.search(message)
        # It passes on the body of a bad request as it is.
        return _refusal(int(status[1]) if status else 400 if message.startswith("{") else None, message)
    if last.type != "turn.completed":
        return None
    said = [each.item.text for each in events if each.item and each.item.type == "agent_message"]
    return failures.completed(said[-1] if said else "", None, _used(last))


def of_codex_rehearsal(log: str) -> Reply | None:
    return stopped("it offers the model a tool") if _LOGGED_TOOLS.search(log) else _dropped_flag(log)


def silent(stderr: str) -> Reply:
    """It ended with no result, which is not the work's fault."""
    last_words = stderr.strip().rpartition("\n")[2]
    return _dropped_flag(stderr) or Reply("pause", last_words, "the program gave no reply")


def _dropped_flag(stderr: str) -> Reply | None:
    found = _DROPPED_FLAG.search(stderr)
    return stopped("it refuses a flag that memoryd relies on", found[0]) if found else None


def _refusal(status: int | None, message: str) -> Reply:
    if status in (402, 429) or _QUOTA.search(message):
        # The user's own work draws on the same quota, so it is left alone for longer than an outage is.
        return Reply("pause", message, "the quota is used up", used=NOTHING)
    if status in (400, 413, 422) and not re.search(r"\bmodel\b(?!')", message):
        return Reply("failed", message, "the request was refused", used=NOTHING)
    if status == 408 or (status or 0) >= 500 or (not status and _PASSING.search(message)):
        return Reply("outage", message, "the provider is busy or down", used=NOTHING if status else None)
    return Reply("pause", message, "the program failed", used=NOTHING)


def _used(result: Event) -> Tokens | None:
    usage = result.usage
    cached = usage.cache_creation_input_tokens + usage.cache_read_input_tokens
    return failures.usage(usage.input_tokens + cached, usage.output_tokens)
