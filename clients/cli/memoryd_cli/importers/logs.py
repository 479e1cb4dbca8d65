"""What the harnesses' logs share. A crash may have cut a line short, and the harness may have gone on."""

import codecs
import contextlib
import io
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import zstandard

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.source import Skipped, stable_id
from memoryd_protocol import codec
from memoryd_protocol.common import MAX_TEXT_CHARS
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.events import Step
from memoryd_protocol.local.steps import Steps
from memoryd_protocol.memories import Origin
from memoryd_protocol.transfer import MemoryRecord

DAMAGED = Skipped("a line is cut short or damaged")
# What reading an entry of an unexpected shape raises.
MISSHAPEN = (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError)


def entries(path: Path) -> Iterator[dict[str, Any]]:
    """Empty for a line that cannot be read."""
    try:
        for number, line in enumerate(_lines(path), 1):
            try:
                # Not final, so that a line may end in the middle of a character.
                text = codecs.getincrementaldecoder("utf-8-sig")().decode(line.rstrip())
                if text:
                    yield value if isinstance(value := codec.loads(text.encode()), dict) else {}
            except UnicodeDecodeError:
                if number == 1 or _is_whole(line):
                    raise CommandError(f"{path} is not UTF-8 at line {number}. Save it as UTF-8.") from None
                yield {}
            except MemorydError:
                yield {}
    except zstandard.ZstdError:
        yield {}


def _is_whole(line: bytes) -> bool:
    """And not one that was cut inside a character, with the next entry written straight after."""
    with contextlib.suppress(MemorydError):
        return bool(codec.loads(line.decode(errors="replace").encode()))
    return False


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        if path.suffix.lower() in (".zstd", ".zst"):
            # dsh appends a frame at every flush.
            frames: Any = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            yield from io.BufferedReader(frames)
        else:
            yield from file


def texts(content: str | list[dict[str, Any]]) -> list[str]:
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content if block["type"] == "text"]


def taken(steps: Steps) -> list[Step]:
    """The agent's words between them stay messages: a turn is known again by its messages, even half done."""
    return [Step(**step) for step in steps.taken()]


def checkpoint(
    text: str, *, agent: str, session: str, seq: int, at: datetime, cwd: str | None
) -> Iterator[MemoryRecord]:
    """In the pieces that the daemon makes of a published one, so that it knows those it has."""
    for start in range(0, len(text), MAX_TEXT_CHARS):
        if (piece := text[start : start + MAX_TEXT_CHARS]).strip():
            yield MemoryRecord(
                id=stable_id("checkpoint", session, seq, start),
                text=piece,
                kind="episode",
                tags=["compaction"],
                origin=Origin(by="import", agent=agent, session=session, turn=seq, reason="compaction.end"),
                at=at,
                cwd=cwd,
                # An old conversation costs no tokens unasked.
                refined=True,
            )
