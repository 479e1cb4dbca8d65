"""Editing a text in the person's editor."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import asking, output


@contextmanager
def edited(text: str, retry_command: str) -> Iterator[str]:
    """Yields the new text. If it cannot be saved, its file is kept and the person is told where."""
    editor = _chosen_editor()
    original = f"{text}\n".encode()
    with tempfile.NamedTemporaryFile(prefix="memoryd-", suffix=".md", delete=False) as file:
        file.write(original)
    path = Path(file.name)
    try:
        _run(editor, path)
        yield asking.decode(path.read_bytes(), "The edited file")
    except BaseException:
        if path.exists() and path.read_bytes().strip() not in (b"", original.strip()):
            output.note(f"Your text is kept. To save it: {retry_command} < {shlex.quote(str(path))}")
        else:
            path.unlink(missing_ok=True)
        raise
    path.unlink()


def _chosen_editor() -> str:
    if editor := os.environ.get("VISUAL") or os.environ.get("EDITOR"):
        return editor
    if not sys.stdin.isatty():
        raise CommandError("Say what to change, as with --text, or set EDITOR.")
    return "vi"


def _run(editor: str, path: Path) -> None:
    # Ctrl-C belongs to the editor. A handler, unlike SIG_IGN, is not passed on to it.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        # As in git, the variable is a shell command, such as `code --wait`.
        code = subprocess.call(f"{editor} {shlex.quote(str(path))}", shell=True)
    finally:
        signal.signal(signal.SIGINT, previous)
    if code:
        raise CommandError(f"`{editor}` ended with code {code}, so nothing was changed. Check EDITOR.")
