"""Everything that the command prints passes through here, where stored text is made harmless."""

import os
import re
import sys
from datetime import datetime
from typing import TextIO

from memoryd_cli.terminal import zone
from memoryd_protocol import codec

ID_CHARS = 8

# What a terminal obeys rather than shows: controls but for tab and newline, line separators, and bidi marks.
_OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Control characters are spelt out, so that the reader sees that they are there."""
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return " ".join(harmless(text).split())


def short(id: str) -> str:
    return id[:ID_CHARS]


def day(moment: datetime) -> str:
    return f"{_local(moment):%Y-%m-%d}"


def minute(moment: datetime) -> str:
    return f"{_local(moment):%Y-%m-%d %H:%M}"


def _local(moment: datetime) -> datetime:
    return moment.astimezone(zone.in_force())


def say(text: str = "") -> None:
    write(sys.stdout, harmless(text) + "\n")


def note(text: str) -> None:
    """A remark that is not part of the result, and so stays out of a pipe."""
    write(sys.stderr, harmless(text) + "\n")


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")


def say_json(result: object) -> None:
    line = _OBEYED.sub(lambda found: rf"\u{ord(found[0]):04x}", codec.dumps(result).decode())
    write(sys.stdout, line + "\n", "utf-8")


def report(result: object, sentence: str, as_json: bool) -> None:
    if as_json:
        say_json(result)
    else:
        say(sentence)


def write(stream: TextIO, text: str, encoding: str | None = None) -> None:
    """For text that is already harmless."""
    try:
        stream.buffer.write(text.encode(encoding or stream.encoding, "backslashreplace"))
        stream.buffer.flush()
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. The command still finishes its work.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
