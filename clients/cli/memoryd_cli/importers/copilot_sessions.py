"""The sessions of GitHub Copilot CLI."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memoryd_cli.importers import claude_transcripts, logs
from memoryd_cli.importers.source import Skipped
from memoryd_protocol.local.dialects import copilot
from memoryd_protocol.transfer import Record


def is_one(path: Path) -> bool:
    header = next(logs.entries(path), {}) if path.suffix.lower() == ".jsonl" else {}
    about = header.get("data")
    return header.get("type") == "session.start" and isinstance(about, dict) and "sessionId" in about


def records(path: Path) -> Iterator[Record | Skipped]:
    about = next(logs.entries(path))["data"]
    entries = _entries(path, str(about.get("startTime", "")))
    yield from claude_transcripts.conversation("copilot", str(about["sessionId"]), None, entries)


def _entries(path: Path, began: str) -> Iterator[dict[str, Any]]:
    place: dict[str, Any] = {}
    for entry in copilot.with_sources(logs.entries(path)):
        if not entry:
            # The reader counts it as damaged.
            yield entry
        with contextlib.suppress(*logs.MISSHAPEN):
            sort, data = entry["type"], entry["data"]
            if sort in ("session.start", "session.resume", "session.context_changed"):
                context = data.get("context", data)
                place = {"cwd": context["cwd"], "gitBranch": context.get("branch")}
            # A fork starts with its parent's events.
            if entry["timestamp"] < began:
                continue
            if sort == "session.compaction_complete" and not entry.get("agentId"):
                summary = {"isCompactSummary": True, "message": {"content": data["summaryContent"]}}
                yield place | summary | {"type": "user", "timestamp": entry["timestamp"]}
            yield from (place | each for each in copilot.translated([entry]))
