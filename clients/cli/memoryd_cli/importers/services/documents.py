"""The JSON in a download: a zip, the folder that it unpacks to, or one file of it."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import ijson

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.source import without_half_characters

_WANTED = re.compile(
    r"(?:^|/)(?:(?:conversations|memories|projects)(?:-\d+)?|(?:memories|projects)/[^/.]+)\.json\Z", re.I
)
# A large export comes as several zips, which may be inside another.
_PART = re.compile(r"(?:^|/)(?:conversations|memories|projects)[-_][^/]*\.zip\Z", re.I)
_TELLING_KEY = re.compile(
    rb'"(?:mapping|chat_messages|conversations_memory|project_memories|memory_files|prompt_template'
    rb'|memory|memories|owner_id)"\s*:'
)
_HEAD_BYTES, _CHUNK_CHARS = 100_000, 1_000_000
_Opener = Callable[[], IO[bytes]]


def items(path: Path) -> Iterator[Any]:
    """Each file's value, or the elements of its list. Such a list can be too large to hold."""
    if path.is_dir():
        near = (file for depth in ("*", "*/*", "*/*/*") for file in path.glob(depth))
        for file in sorted(near):
            name = file.relative_to(path).as_posix()
            if (_WANTED.search(name) or _PART.search(name)) and file.is_file() and not _is_litter(name):
                yield from items(file)
    elif path.suffix.lower() == ".zip":
        yield from _of_zip(str(path), lambda: path.open("rb"))
    elif path.suffix.lower() == ".json":
        yield from _of_json(str(path), lambda: path.open("rb"))


def _is_litter(name: str) -> bool:
    return any(part.startswith((".", "__MACOSX", "node_modules")) for part in name.split("/") if part != ".")


def _of_zip(label: str, opener: _Opener, *, is_inner: bool = False) -> Iterator[Any]:
    try:
        with opener() as file, zipfile.ZipFile(file) as archive:
            for name in sorted(name for name in archive.namelist() if not _is_litter(name)):
                if _WANTED.search(name):
                    yield from _of_json(f"{name} in {label}", partial(archive.open, name))
                elif _PART.search(name) and not is_inner:
                    yield from _of_zip(f"{name} in {label}", partial(archive.open, name), is_inner=True)
    # zipfile raises RuntimeError for a password and for a method that it lacks.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise CommandError(f"{label} cannot be unpacked: {error}. Was the download cut short?") from None


def _of_json(label: str, opener: _Opener) -> Iterator[Any]:
    with opener() as file:
        # Without UTF-16's zeros, so that the error can name the encoding.
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")
    if not _TELLING_KEY.search(head):
        return
    is_list = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    try:
        with opener() as file:
            yield from ijson.items(ijson.from_iter(_chunks(file)), "item" if is_list else "", use_float=True)
    except UnicodeDecodeError:
        raise CommandError(f"{label} is not UTF-8. Save it as UTF-8.") from None
    except ijson.JSONError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CommandError(f"{label} is damaged or cut short: {cause}.") from None


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """Each ends before a comma, and so never inside an escape."""
    text, held = io.TextIOWrapper(file, encoding="utf-8-sig"), ""
    while chunk := text.read(_CHUNK_CHARS):
        held += chunk
        if (end := held.rfind(",")) > 0:
            yield without_half_characters(held[:end]).encode()
            held = held[end:]
    yield without_half_characters(held).encode()
