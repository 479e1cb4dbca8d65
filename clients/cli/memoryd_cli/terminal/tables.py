"""Tables for people. Only the last column is ever wrapped or shortened, so an id is always whole."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len, chop_cells

from memoryd_cli.terminal import output

_GAP = "  "
# With less room than this, the last column moves to lines of its own.
_NARROWEST_TEXT = 24
# A line may break at a space, or on either side of a Chinese, Japanese or Korean character.
_WIDE = "\u2e80-\ud7af\uf900-\ufaff\uff00-\uffef"
_UNBREAKABLE = re.compile(f"(?:[{_WIDE}]|[^ {_WIDE}]+)[，。、；：！？）」]* *")


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], max_lines: int | None = None) -> None:
    """In a pipe each row is one whole line. On a terminal it takes up to `max_lines`."""
    heading, *body = _lay_out([[name.upper() for name in headings], *rows], max_lines)
    if sys.stdout.isatty():
        from rich.console import Console

        Console().out(heading, style="bold", highlight=False)
    else:
        output.say(heading)
    output.say("\n".join(body))


def details(values: Mapping[str, object]) -> None:
    """Names beside their values, less those that are empty."""
    rows = [[name, str(value)] for name, value in values.items() if value not in (None, "")]
    width = max(len(name) for name, _ in rows)
    output.say("\n".join(f"{name:{width}}{_GAP}{output.one_line(value)}" for name, value in rows))


def _lay_out(rows: Sequence[Sequence[str]], max_lines: int | None) -> Iterator[str]:
    cells = [[output.one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*(row[:-1] for row in cells), strict=True)]
    indent = sum(width + len(_GAP) for width in widths)
    screen = _screen_width()
    for *fixed, text in cells:
        start = "".join(
            cell + " " * (width - cell_len(cell)) + _GAP for cell, width in zip(fixed, widths, strict=True)
        )
        if screen is None:
            yield (start + text).rstrip()
        elif screen - indent >= _NARROWEST_TEXT:
            yield (start + f"\n{'':{indent}}".join(_wrap(text, screen - indent, max_lines))).rstrip()
        else:
            yield f"\n{_GAP}".join([start.rstrip(), *_wrap(text, max(screen - len(_GAP), 4), max_lines)])


def _wrap(text: str, width: int, max_lines: int | None) -> list[str]:
    lines = [""]
    for word in _UNBREAKABLE.findall(text):
        # One cell stays free for the ellipsis.
        for piece in chop_cells(word, width - 1):
            if cell_len(lines[-1] + piece.rstrip()) < width:
                lines[-1] += piece
            elif len(lines) == max_lines:
                return [*(line.rstrip() for line in lines[:-1]), lines[-1].rstrip() + "…"]
            else:
                lines.append(piece)
    return [line.rstrip() for line in lines if line]


def _screen_width() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() or "COLUMNS" in os.environ else None
