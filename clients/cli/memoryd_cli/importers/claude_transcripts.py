"""Claude Code's transcripts. They mark no turns, so one runs from a human's message to the next."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memoryd_cli.hooks.event import project_directory
from memoryd_cli.importers import logs
from memoryd_cli.importers.source import Skipped
from memoryd_protocol import machine_text
from memoryd_protocol.events import Role
from memoryd_protocol.local.dialects import qwen
from memoryd_protocol.local.tool_calls import Reader
from memoryd_protocol.transfer import EventRecord, MessageRecord, Record

_AGENT = "claude-code"
# Titles, file snapshots and hook output may come before the first message.
_OPENING_LINES = 200
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_COMMAND = re.compile(r"<command-name>(.*?)</command-name>\s*(?:<command-args>(.*?)</command-args>)?", re.S)
# What Claude Code puts around a compaction's summary.
_PREAMBLE = re.compile(r"\AThis session is being continued from a previous.*?^Summary:$", re.S | re.M)
_POSTSCRIPT = re.compile(r"^If you need specific details from before compaction.*/(.+)\.jsonl", re.M)


def is_one(path: Path) -> bool:
    first = _first_message(path)
    return first is not None and not qwen.is_its(first)


def directory_of(path: Path) -> str | None:
    return (_first_message(path) or {}).get("cwd")


def _first_message(path: Path) -> dict[str, Any] | None:
    opening = islice(logs.entries(path), _OPENING_LINES if path.suffix.lower() == ".jsonl" else 0)
    wanted = {"message", "timestamp"}
    return next((e for e in opening if e.get("type") in ("user", "assistant") and wanted <= e.keys()), None)


def records(path: Path) -> Iterator[Record | Skipped]:
    if (_first_message(path) or {}).get("isSidechain") and not _UUID.fullmatch(path.stem):
        yield Skipped("it is a sub-agent's log")
        return
    yield from conversation(_AGENT, path.stem, directory_of(path), logs.entries(path))


def conversation(
    agent: str, name: str, started_in: str | None, entries: Iterable[dict[str, Any]]
) -> Iterator[Record | Skipped]:
    """Also for another host's entries, once a dialect has translated them."""
    transcript = _Transcript(agent, name, started_in)
    for entry in entries:
        try:
            yield from transcript.hear(_unqueued(entry))
        except logs.MISSHAPEN:
            yield logs.DAMAGED
    yield from transcript.end_turn()


def _unqueued(entry: dict[str, Any]) -> dict[str, Any]:
    """What the human types while the agent is working is logged as an attachment."""
    attached = entry.get("attachment") or {}
    if (attached.get("type"), attached.get("commandMode")) != ("queued_command", "prompt"):
        return entry
    return entry | {"type": "user", "message": {"content": attached["prompt"]}}


def _own_summary(entry: dict[str, Any]) -> str:
    """Empty in a fork's copy, which still points to its parent's transcript."""
    text = _PREAMBLE.sub("", "\n".join(logs.texts(entry["message"]["content"])))
    if not (postscripts := list(_POSTSCRIPT.finditer(text))):
        return text.strip()
    last = postscripts[-1]
    return text[: last.start()].strip() if last[1] == entry.get("sessionId") else ""


class _Transcript:
    def __init__(self, agent: str, name: str, started_in: str | None) -> None:
        self._agent = agent
        self._name = name
        self._started_in = started_in
        self._turn: EventRecord | None = None
        self._is_command = False
        self._calls: dict[str, str] = {}
        self._reader = Reader(None)

    def hear(self, entry: dict[str, Any]) -> Iterator[Record | Skipped]:
        if entry["type"] not in ("user", "assistant") or not self._is_own(entry):
            return
        content = entry["message"]["content"]
        at = datetime.fromisoformat(entry["timestamp"])
        identity: dict[str, Any] = {
            "agent": self._agent,
            "session": f"{self._agent}:{entry.get('sessionId', self._name)}",
            # Of the turn's start, which stays the same while the transcript grows.
            "seq": round(at.timestamp() * 1000),
            "at": at,
            "cwd": (cwd := entry.get("cwd")) and project_directory(cwd, self._started_in),
        }
        if entry.get("isCompactSummary"):
            yield from logs.checkpoint(_own_summary(entry), **identity)
            return
        if entry.get("requestSessionId", entry.get("sessionId")) != entry.get("sessionId"):
            # A fork's copy of its parent's turn, in which only the answers are marked.
            self._turn, self._is_command = None, False
            return
        role: Role = entry["type"]
        parts = [machine_text.removed(each) if role == "user" else each for each in logs.texts(content)]
        text = "\n".join(filter(str.strip, parts)).strip()
        if text and role == "user":
            yield from self.end_turn()
            if command := _COMMAND.fullmatch(text):
                text, self._is_command = " ".join(filter(None, command.groups())), True
        if not self._turn:
            self._reader = Reader(cwd, with_words=False)
        with contextlib.suppress(*logs.MISSHAPEN):
            self._reader.hear(entry)
        turn = self._turn or EventRecord(**identity)
        # `HEAD` stands for no branch.
        if (branch := entry.get("gitBranch")) and branch != "HEAD":
            turn = replace(turn, branch=str(branch)[:500])
        if text:
            said = MessageRecord(role=role, text=text, ref=entry.get("uuid"))
            turn = replace(turn, at=at, messages=[*turn.messages, said])
        if turn.messages:
            self._turn = replace(turn, tools=list(dict.fromkeys([*turn.tools, *self._succeeded(content)])))

    def end_turn(self) -> Iterator[Record | Skipped]:
        # A command with no answer, such as /clear, was for the harness.
        if self._turn and not (self._is_command and len(self._turn.messages) == 1):
            yield replace(self._turn, steps=logs.taken(self._reader.steps))
        self._turn, self._is_command, self._calls = None, False, {}

    def _is_own(self, entry: dict[str, Any]) -> bool:
        """A fork starts with its parent's lines, marked as such or still under the parent's id."""
        inherited = _UUID.fullmatch(self._name) and entry.get("sessionId", self._name) != self._name
        flagged = any(map(entry.get, ("isMeta", "isSidechain", "isApiErrorMessage", "forkedFrom")))
        return not (inherited or flagged or entry["message"].get("model") == "<synthetic>")

    def _succeeded(self, content: str | list[dict[str, Any]]) -> Iterator[str]:
        for block in () if isinstance(content, str) else content:
            if block["type"] == "tool_use":
                self._calls[block["id"]] = block["name"]
            elif (name := self._calls.get(block.get("tool_use_id", ""))) and not block.get("is_error"):
                yield name
