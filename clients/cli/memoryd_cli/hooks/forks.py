"""A fork holds its parent's history, with what that was told. Neither host names the parent in an event."""

from __future__ import annotations

import contextlib
import os
import time

from memoryd_cli.hooks.event import Event
from memoryd_protocol.local import conversations, light_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MISSHAPEN = (OSError, ValueError, LookupError, TypeError, AttributeError)
_TAIL_BYTES = 2 * 1024 * 1024
_MOST_SIBLINGS = 20
# Between the host's look at its clock and the hook's.
_LATE_SECONDS = 5


def parent(event: Event) -> str | None:
    """The host's id of the conversation that this one was forked from, if that can be told yet."""
    path = event.text("transcript_path")
    with contextlib.suppress(*_MISSHAPEN):
        if not os.path.exists(path):
            return _last_answered(os.path.dirname(path), event)
        if id := _header(path).get("forked_from_id"):
            return str(id)
        for answer in _answers(path):
            id = answer.get("forkedFrom", {}).get("sessionId") or answer.get("requestSessionId")
            if id and id != event.id:
                return str(id)
    return None


def is_forked_sub_agent(event: Event) -> bool:
    if "fork" in (event.text("agent_type"), event.tool_input.get("subagent_type")):
        return True
    with contextlib.suppress(*_MISSHAPEN):
        return event.of_sub_agent and bool(_header(event.text("transcript_path")).get("forked_from_id"))
    return False


def left_at(event: Event, parents_transcript: str) -> int | None:
    """Where in its parent's transcript a fork of Codex's branched off, unless that was after the last prompt."""
    with contextlib.suppress(*_MISSHAPEN), open(parents_transcript, "rb") as file:
        sign = b'"ordinal":%d,' % _header(event.text("transcript_path"))["forked_from_ordinal_exclusive"]
        offset = 0
        for line in file:
            if sign in line[:100]:
                return offset
            offset += len(line)
    return None


def inherit_limits(home: str, parent: str, session: str) -> None:
    """Its history may hold what was said off the record, in a pause, or where memory is switched off."""
    if conversations.is_private(home, parent):
        conversations.make_private(home, session)
    for directory in conversations.directories(home, parent):
        conversations.follow(home, session, directory, paused=conversations.was_paused(home, parent))


def _header(path: str) -> Any:
    with open(path, "rb") as file:
        return light_json.loads(file.readline(_TAIL_BYTES)).get("payload", {})


def _answers(path: str) -> Iterator[Any]:
    """In a transcript of Claude Code's, the last first."""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
        lines = file.read().split(b"\n")
    for line in reversed(lines):
        if b'"assistant"' in line:
            with contextlib.suppress(*_MISSHAPEN):
                if (entry := light_json.loads(line))["type"] == "assistant":
                    yield entry


def _last_answered(folder: str, event: Event) -> str | None:
    """`claude --fork-session` writes no transcript before the first prompt, but says how old its last answer is."""
    latest = time.time() - event.number("seconds_since_last_response") + 1
    earliest = latest - _LATE_SECONDS
    since, until = (time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(each)) for each in (earliest, latest))
    with os.scandir(folder) as files:
        written = sorted((each.stat().st_mtime, each.name) for each in files if each.name.endswith(".jsonl"))
    found = []
    for name in [name for at, name in written if at >= earliest][:_MOST_SIBLINGS]:
        answer = next(_answers(os.path.join(folder, name)), None)
        if answer and since <= answer["timestamp"][:19] <= until:
            usage = answer["message"]["usage"]
            tokens = sum(count or 0 for kind, count in usage.items() if kind.endswith("put_tokens"))
            found.append((name.removesuffix(".jsonl"), tokens))
    if len(found) > 1:
        found = [each for each in found if each[1] == event.number("context_tokens")]
    return found[0][0] if len(found) == 1 else None
