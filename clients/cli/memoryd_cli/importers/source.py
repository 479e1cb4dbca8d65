"""What an importer hands to `memoryd import`."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from memoryd_cli.errors import CommandError
from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.transfer import ProjectRecord, Record

_ESCAPE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


class Skipped(NamedTuple):
    """Something in the source that makes no record. Equal reasons are counted together."""

    reason: str


@dataclass(frozen=True)
class Source:
    path: Path
    # Such as "a dsh-memory database".
    what: str
    # Lazy, so that a source of any size streams. The daemon checks each record.
    records: Iterator[Record | dict[str, Any] | Skipped]
    # About how many there are, for the progress bar.
    total: int | None = None
    # The text of "soul" and "user".
    identity: dict[str, str] = field(default_factory=dict)
    # By memoryd's dotted keys; and the source's names of those that have no counterpart.
    settings: dict[str, Any] = field(default_factory=dict)
    untranslated: list[str] = field(default_factory=list)
    # Those that its records name, though no record describes them.
    projects: list[ProjectRecord] = field(default_factory=list)


def stable_id(*parts: object) -> str:
    """The same at every import, which is what makes one repeatable."""
    return hashlib.blake2b("\0".join(map(str, parts)).encode(errors="replace"), digest_size=8).hexdigest()


def without_half_characters(json: str) -> str:
    """JavaScript cuts text by UTF-16 units, which can leave half an emoji. The streaming parser fails on that."""
    return _ESCAPE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], json) if "\\u" in json else json


def lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from file
    except UnicodeDecodeError:
        raise CommandError(f"{path} is not UTF-8. Save it as UTF-8.") from None


def json_lines(path: Path) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(lines(path), 1):
        if line.strip():
            try:
                value = codec.loads(line.encode())
            except MemorydError:
                value = None
            if not isinstance(value, dict):
                raise CommandError(
                    f"{path}, line {number}: this is not a JSON object. Is the file cut short?"
                )
            yield value
