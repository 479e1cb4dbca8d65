"""The files that a step opens, and whether a note is on one."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator

from memoryd_protocol.shell_readers import READERS

# Many folders have one, so the name alone does not say which is meant.
_EVERYWHERE = re.compile(r"(?i)(?:index|main|mod|lib|__init__|readme|utils?|types|page|route|layout)\.\w+")


def read_by(command: str, cwd: str) -> Iterator[str]:
    """What may be the paths of files that a shell command shows. A script or a count looks like one too."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    program = ""
    try:
        for word in lexer:
            if not word.strip(";&|()"):
                program = ""
            elif not program:
                program = word.rpartition("/")[2]
            elif program == "cd":
                cwd = posixpath.join(cwd, word)
            elif program in READERS and not word.startswith("-"):
                yield posixpath.join(cwd, word)
    except ValueError:
        # A long command is cut, maybe inside a quotation.
        return


def is_on(named: str, file: str, is_at_root: Callable[[str], bool]) -> bool:
    """People leave out the first folders of a path, so one that is not at the root may be any file's ending."""
    named = named.removeprefix("./").rstrip("/")
    if file == named or file.startswith(f"{named}/"):
        return True
    is_ending = not posixpath.isabs(file) and file.endswith(f"/{named}")
    return is_ending and not _EVERYWHERE.fullmatch(named) and not is_at_root(named)
