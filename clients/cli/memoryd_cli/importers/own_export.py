"""memoryd's own export."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.source import Source, json_lines
from memoryd_protocol.transfer import FORMAT, FORMAT_VERSION


def recognise(path: Path) -> Source | None:
    if not path.is_file() or not _begins_as_one(path):
        return None
    # All of it is read once first, so that a damaged file changes nothing.
    lines = json_lines(path)
    header = last = next(lines)
    if not isinstance(version := header.get("version"), int):
        raise CommandError(f"{path}, line 1: `version` must be a whole number.")
    if version > FORMAT_VERSION:
        raise CommandError(
            f"{path} has format {version}, and this memoryd reads up to {FORMAT_VERSION}. Upgrade memoryd."
        )
    count = -1
    for count, last in enumerate(lines):  # noqa: B007
        pass
    if last != {"type": "end", "records": count}:
        raise CommandError(
            f"{path} is cut short, or lines were taken out: its last line does not count its records."
        )
    identity = {name: text for name in ("soul", "user") if isinstance(text := header.get(name), str)}
    return Source(path, "a memoryd export", _records(path), total=count, identity=identity)


def _begins_as_one(path: Path) -> bool:
    """Also if it was saved as UTF-16, so that the error can say so."""
    with path.open("rb") as file:
        start = b"".join(file.read(400).replace(b"\0", b"").split()).lstrip(b"\xef\xbb\xbf\xff\xfe")
    return start.startswith(b"{") and b'"type":"header"' in start and f'"format":"{FORMAT}"'.encode() in start


def _records(path: Path) -> Iterator[dict[str, Any]]:
    return (line for line in json_lines(path) if line.get("type") not in ("header", "end"))
