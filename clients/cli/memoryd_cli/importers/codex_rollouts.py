"""Codex's rollouts. A turn runs from a human's message to the next."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memoryd_cli.importers import logs
from memoryd_cli.importers.source import Skipped
from memoryd_protocol import machine_text
from memoryd_protocol.local.tool_calls import Reader
from memoryd_protocol.transfer import EventRecord, MessageRecord, Record

_AGENT = "codex"


def is_one(path: Path) -> bool:
    # Codex can compress its old ones.
    header = next(logs.entries(path), {}) if path.name.lower().endswith((".jsonl", ".jsonl.zst")) else {}
    about = header.get("payload")
    return header.get("type") == "session_meta" and isinstance(about, dict) and "id" in about


def records(path: Path) -> Iterator[Record | Skipped]:
    about = next(logs.entries(path))["payload"]
    if isinstance(source := about.get("source"), dict) and "subagent" in source:
        yield Skipped("it is a sub-agent's log")
        return
    rollout = _Rollout(about)
    for entry in logs.entries(path):
        try:
            yield from rollout.hear(entry)
        except logs.MISSHAPEN:
            yield logs.DAMAGED
    yield from rollout.end_turn()


class _Rollout:
    def __init__(self, about: dict[str, Any]) -> None:
        self._about = about
        self._cwd = about.get("cwd")
        self._is_inherited = bool(about.get("forked_from_id"))
        self._turn: EventRecord | None = None
        self._reader = Reader(None)

    def hear(self, entry: dict[str, Any]) -> Iterator[Record]:
        sort, payload = entry["type"], entry.get("payload")
        if sort == "turn_context":
            self._cwd = entry["payload"].get("cwd", self._cwd)
        if not isinstance(payload, dict):
            return
        if self._is_inherited:
            # A fork starts with its parent's turns. Ids begin with their time, so its own come after its id.
            self._is_inherited = (
                payload.get("type") != "task_started" or payload["turn_id"] < self._about["id"]
            )
            return
        if sort == "compacted" and self._turn:
            # Codex logs the summary that it asked for as one more reply.
            *earlier, last = self._turn.messages
            if (
                earlier
                and last.role == "assistant"
                and payload.get("message", "").strip().endswith(last.text)
            ):
                self._turn = replace(self._turn, messages=earlier)
        if (sort, payload.get("type")) == ("response_item", "message"):
            yield from self._say(payload, datetime.fromisoformat(entry["timestamp"]))
        with contextlib.suppress(*logs.MISSHAPEN):
            self._reader.hear(entry)
            item = payload["item"]
            if self._turn and (item["type"], item["status"]) == ("McpToolCall", "completed"):
                self._turn = replace(self._turn, tools=list(dict.fromkeys([*self._turn.tools, item["tool"]])))

    def _say(self, message: dict[str, Any], at: datetime) -> Iterator[Record]:
        role, parts = message["role"], [each.get("text", "") for each in message["content"]]
        if role == "user":
            parts = list(map(machine_text.removed, parts))
        if role not in ("user", "assistant") or not (text := "\n".join(filter(str.strip, parts)).strip()):
            return
        if role == "user":
            yield from self.end_turn()
        turn = self._turn or EventRecord(
            agent=_AGENT,
            session=f"{_AGENT}:{self._about['id']}",
            seq=round(at.timestamp() * 1000),
            at=at,
            cwd=self._cwd,
            branch=(self._about.get("git") or {}).get("branch"),
        )
        self._turn = replace(turn, at=at, messages=[*turn.messages, MessageRecord(role=role, text=text)])

    def end_turn(self) -> Iterator[Record]:
        if self._turn:
            yield replace(self._turn, steps=logs.taken(self._reader.steps))
        self._turn, self._reader = None, Reader(self._cwd, with_words=False)
