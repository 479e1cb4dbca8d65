"""Qwen Code's chats."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from memoryd_cli.importers import claude_transcripts, logs
from memoryd_cli.importers.source import Skipped
from memoryd_protocol.local.dialects import qwen
from memoryd_protocol.transfer import Record

_OPENING_LINES = 200


def is_one(path: Path) -> bool:
    return qwen.is_its(_first_message(path))


def records(path: Path) -> Iterator[Record | Skipped]:
    yield from (logs.DAMAGED for entry in logs.entries(path) if not entry)
    entries = qwen.translated(logs.entries(path))
    yield from claude_transcripts.conversation("qwen", path.stem, _first_message(path).get("cwd"), entries)


def _first_message(path: Path) -> dict[str, Any]:
    opening = islice(logs.entries(path), _OPENING_LINES if path.suffix.lower() == ".jsonl" else 0)
    return next((each for each in opening if "message" in each), {})
