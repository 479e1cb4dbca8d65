"""What the person gives the command: text, and answers to its questions."""

import sys
from collections.abc import Sequence

from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import output

STDIN = "-"


def text_from(words: Sequence[str]) -> str:
    """The words as one text, or standard input for a lone `-`."""
    if list(words) != [STDIN]:
        return " ".join(words)
    if sys.stdin.isatty():
        output.note("Type the text, then Ctrl-D on a line of its own.")
    return decode(sys.stdin.buffer.read(), "Standard input")


def decode(content: bytes, source: str) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    # UTF-16 with no byte order mark passes for UTF-8, with NULs between its letters.
    if text is None or "\0" in text:
        raise CommandError(f"{source} is not UTF-8 text. Convert it, as with `iconv -f GBK -t UTF-8`.")
    return text.replace("\r\n", "\n").strip("\n")


def check_arguments(arguments: Sequence[str]) -> None:
    for argument in arguments:
        try:
            argument.encode()
        except UnicodeEncodeError:
            raise CommandError("An argument is not UTF-8 text. Check the terminal's encoding.") from None


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise CommandError(f"{question} There is no terminal to answer on; pass --yes to go ahead.")
    if not ask(question):
        raise CommandError("Nothing was changed.")


def ask(question: str) -> bool:
    output.write(sys.stderr, f"{output.one_line(question)} [y/N] ")
    return sys.stdin.readline().strip().lower() in ("y", "yes")
