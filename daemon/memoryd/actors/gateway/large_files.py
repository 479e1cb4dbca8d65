"""Reading a spooled event that may be too large to hold: its long strings are cut on the way in."""

from __future__ import annotations

import mmap
import re
from pathlib import Path

from memoryd_protocol import codec, cutting
from memoryd_protocol.errors import MemorydError

# Of what is left once the strings are cut.
MAX_READ_BYTES = 64 * 1024 * 1024

_PIECE_CHARS = cutting.MAX_MESSAGE_CHARS // 2
# An unclosed string matches too, or the search would start again at each quote in it.
_STRING = re.compile(rb'"((?:[^"\\]++|\\.)*+)"?', re.DOTALL)
_PIECE = re.compile(
    rb"(?:[^\\\xc0-\xff]|[\xc0-\xff][\x80-\xbf]*+|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.){1,%d}+"
    % _PIECE_CHARS,
    re.DOTALL,
)
# No field but a text is as long.
_LONG_STRING_BYTES = 32 * 1024


def read(path: Path) -> bytes:
    """Raises `too_large` or `parse_error` for a file that cutting does not help."""
    kept, done = bytearray(), 0
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        while len(kept) <= MAX_READ_BYTES and (string := _STRING.search(content, done)):
            start, end = string.span(1)
            if string.end() == end:
                raise MemorydError("parse_error", "not valid JSON: a string is not closed")
            is_long = end - start > _LONG_STRING_BYTES
            kept += content[done : min(start - 1 if is_long else end + 1, done + MAX_READ_BYTES + 1)]
            if is_long:
                roomy = len(kept) < MAX_READ_BYTES // 2
                most = cutting.MAX_MESSAGE_CHARS if roomy else cutting.SHORTEST_CUT_CHARS
                kept += codec.dumps(cutting.cut(_ends(content, start, end), most))
            done = end + 1
        if len(kept) + len(content) - done > MAX_READ_BYTES:
            raise MemorydError("too_large", f"the event is over {MAX_READ_BYTES:,} bytes with its texts cut")
        return bytes(kept) + content[done:]


def _ends(content: mmap.mmap, start: int, end: int) -> str:
    def text(start: int, end: int) -> str:
        return str(codec.loads(b'"' + content[start:end] + b'"'))

    pieces = [piece.start() for piece in _PIECE.finditer(content, start, end)]
    if len(pieces) <= 3:
        return text(start, end)
    return text(start, pieces[1]) + cutting.mark((len(pieces) - 3) * _PIECE_CHARS) + text(pieces[-2], end)
