"""Reading a spooled event that may be too large to hold: its long strings are cut on the way in."""

from __future__ import annotations

import mmap
import re

from memoryd_protocol import codec, cutting
from memoryd_protocol.errors import MemorydError

# Of what is left once the strings are cut.
MAX_READ_BYTES = 64 * 1024 * 1024

_PIECE_CHARS = cutting.MAX_MESSAGE_CHARS // 2
# A long string is matched a piece at a time, since no other thread runs during a match.
_PIECE = re.compile(
    rb'(?:[^"\\\xc0-\xff]|[\xc0-\xff][\x80-\xbf]{0,3}+|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.){1,%d}+'
    % _PIECE_CHARS,
    re.DOTALL,
)
# No field but a text is as long.
_LONG_STRING_BYTES = 32 * 1024


def read(path: str) -> bytes:
    """Raises `too_large` or `parse_error` for a file that cutting does not help."""
    kept, done = bytearray(), 0
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        while len(kept) <= MAX_READ_BYTES and (start := content.find(b'"', done) + 1):
            bounds = _piece_bounds(content, start)
            end = bounds[-1]
            is_long = end - start > _LONG_STRING_BYTES
            kept += content[done : min(start - 1 if is_long else end + 1, done + MAX_READ_BYTES + 1)]
            if is_long:
                roomy = len(kept) < MAX_READ_BYTES // 2
                most = cutting.MAX_MESSAGE_CHARS if roomy else cutting.SHORTEST_CUT_CHARS
                kept += codec.dumps(cutting.cut(_ends(content, bounds), most))
            done = end + 1
        if len(kept) + len(content) - done > MAX_READ_BYTES:
            raise MemorydError("too_large", f"the event is over {MAX_READ_BYTES:,} bytes with its texts cut")
        return bytes(kept) + content[done:]


def _piece_bounds(content: mmap.mmap, start: int) -> list[int]:
    """From the start of a string to its closing quote."""
    bounds = [start]
    while piece := _PIECE.match(content, bounds[-1]):
        bounds.append(piece.end())
    if content[bounds[-1] : bounds[-1] + 1] != b'"':
        raise MemorydError("parse_error", "not valid JSON: a string is not closed")
    return bounds


def _ends(content: mmap.mmap, bounds: list[int]) -> str:
    def text(start: int, end: int) -> str:
        return str(codec.loads(b'"' + content[start:end] + b'"'))

    # The last piece may be short, so two are kept at the end.
    if (left_out := len(bounds) - 4) <= 0:
        return text(bounds[0], bounds[-1])
    return text(bounds[0], bounds[1]) + cutting.mark(left_out * _PIECE_CHARS) + text(bounds[-3], bounds[-1])
