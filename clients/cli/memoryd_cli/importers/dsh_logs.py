"""dsh's session logs, read as the plugin reads a live session (clients/dsh/turns.js)."""

import contextlib
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from memoryd_cli.errors import CommandError
from memoryd_cli.importers import logs
from memoryd_cli.importers.source import Skipped
from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.events import Role
from memoryd_protocol.local.steps import Steps
from memoryd_protocol.transfer import EventRecord, MessageRecord, Record

_NEWEST_VERSION = 4
_GENERATION = re.compile(r"session(\.v\d+)?\.jsonl(\.zstd)?")
_STOPPED = re.compile(r"(?i)\b(aborted|rejected|cancell?ed|interrupted)\b")
_INTERRUPTED = ("[exit code: 130]", "[killed by signal: SIGINT]")
_FAILED = re.compile(r"\[(exit code: -?[1-9]\d*|killed by signal: .*|timed out after .*)\]")
_MARKER = re.compile(r"(?m)^(\[(stderr|exit code: .*|output truncated; .*)\]|\(no output\))$")


def among(files: list[Path]) -> list[Path]:
    """dsh keeps a log's older formats beside it, whose events have other numbers; only the newest counts."""
    versions = {file: version for file in files if (version := _version(file)) is not None}
    newest = {
        file.parent if _GENERATION.fullmatch(file.name) else file: file
        for file in sorted(versions, key=versions.__getitem__)
    }
    return sorted(newest.values())


def _version(path: Path) -> int | None:
    header = next(logs.entries(path), {}) if path.name.lower().endswith((".jsonl", ".jsonl.zstd")) else {}
    version = header.get("version")
    if (
        header.get("type") != "session"
        or not isinstance(version, int)
        or not {"id", "createdAt"} <= {*header}
    ):
        return None
    if version > _NEWEST_VERSION:
        raise CommandError(
            f"{path} is a dsh log of format {version}, and this memoryd reads up to {_NEWEST_VERSION}. "
            "Upgrade memoryd."
        )
    return version


def records(path: Path) -> Iterator[Record | Skipped]:
    header = next(logs.entries(path))
    if header.get("origin") == "subagent":
        yield Skipped("it is a sub-agent's log")
        return
    session = _Session(header, _inherited(path, header))
    for event in islice(logs.entries(path), 1, None):
        try:
            yield from session.hear(event)
        except logs.MISSHAPEN:
            yield logs.DAMAGED
    if session.messages:
        yield Skipped("a turn has not ended")


def _inherited(path: Path, header: dict[str, Any]) -> float:
    """How many events a fork copied. A fork of a fork holds its parent's marker too, so the last counts."""
    if not header.get("isSeeded"):
        return int(header.get("seedLength", 0))
    markers = (
        event["seq"]
        for event in logs.entries(path)
        if event.get("type") == "session/end-seed" and event.get("data", {}).get("inherited")
    )
    return float(max(markers, default="inf"))


class _Session:
    def __init__(self, header: dict[str, Any], inherited: float) -> None:
        self._id, self._cwd, self._inherited = header["id"], header.get("cwd"), inherited
        self._start_turn()

    def _start_turn(self) -> None:
        self.messages: list[MessageRecord] = []
        self._calls: dict[str, str] = {}
        self._succeeded: list[str] = []
        self._steps = Steps(self._cwd)

    def hear(self, event: dict[str, Any]) -> Iterator[Record]:
        # The oldest format packs streamed chunks into rows that have no `seq`.
        sort, seq, data = event["type"], event.get("seq", -1), event.get("data", {})
        if sort == "working-directory/change":
            self._cwd = data["cwd"]
        if seq < self._inherited:
            return
        match sort:
            case "turn/start":
                self._start_turn()
            case "user/message" if data["source"]["kind"] == "user":
                self._say("user", data["content"], seq)
            case "assistant/message":
                self._say("assistant", data["message"]["content"], seq)
            case "tool/call":
                self._calls[data["callId"]] = data["name"]
                with contextlib.suppress(*logs.MISSHAPEN, MemorydError):
                    self._steps.call(data["callId"], data["name"], codec.loads(data["arguments"].encode()))
            case "tool/result":
                # Before dsh 0.2 the result is a block inside the message.
                result = data["message"] if "toolCallId" in data["message"] else data["message"]["content"][0]
                if (name := self._calls.get(result.get("toolCallId"))) and not result.get("isError"):
                    self._succeeded.append(name)
                with contextlib.suppress(*logs.MISSHAPEN):
                    self._finish(result["toolCallId"], _text(result["content"]), bool(result.get("isError")))
            case "compaction/summary":
                yield from logs.checkpoint(_text(data["summary"]), **self._identity(event))
            case "turn/end" if self.messages:
                tools = list(dict.fromkeys(self._succeeded))
                steps = logs.taken(self._steps)
                yield EventRecord(messages=self.messages, tools=tools, steps=steps, **self._identity(event))
                self._start_turn()

    def _finish(self, id: str, text: str, is_error: bool) -> None:
        """A command's exit code is only in the text."""
        ending = text.rpartition("\n")[2]
        if _STOPPED.search(text[:300]) if is_error else ending in _INTERRUPTED:
            self._steps.withdraw(id)
        else:
            self._steps.finish(id, _MARKER.sub("", text), is_error or bool(_FAILED.fullmatch(ending)))

    def _say(self, role: Role, content: list[dict[str, Any]], seq: int) -> None:
        if text := _text(content):
            self.messages.append(MessageRecord(role=role, text=text, ref=str(seq)))

    def _identity(self, event: dict[str, Any]) -> dict[str, Any]:
        at = datetime.fromtimestamp(event["time"] / 1000, UTC)
        return {"agent": "dsh", "session": self._id, "seq": event["seq"], "at": at, "cwd": self._cwd}


def _text(content: list[dict[str, Any]]) -> str:
    return "\n".join(logs.texts(content)).strip()
