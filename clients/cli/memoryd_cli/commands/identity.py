from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from memoryd_cli.commands.shared import options
from memoryd_cli.commands.shared.framework import group
from memoryd_cli.connection import call
from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import asking, editor, output
from memoryd_protocol import methods
from memoryd_protocol.identity import SavedIdentity
from memoryd_protocol.local.home import Home

app = group("Read and write soul.md (who the agent is) and user.md (who you are).", default="show")

File = Literal["soul", "user"]
OneFile = Annotated[File, Argument(help="soul is about the agent; user is about you.")]
OneOrBoth = Annotated[File | None, Argument(help="By default, both.")]


@app.command()
def show(file: OneOrBoth = None, as_json: options.Json = False) -> None:
    """Print the text that is in force (the default)."""
    identity = call(methods.IDENTITY_GET)
    texts = {name: getattr(identity, name) for name in _chosen(file)}
    if as_json:
        output.say_json(texts)
        return
    parts = [text if file else f"--- {name}.md ---\n{text}" for name, text in texts.items() if text]
    if parts:
        output.say("\n\n".join(part.rstrip("\n") for part in parts))
    for name, text in texts.items():
        if not text:
            output.note(f"{name}.md has no text. `memoryd identity edit {name}` writes it.")


@app.command()
def edit(file: OneFile, text: options.NewText = None, as_json: options.Json = False) -> None:
    """Change a file in $EDITOR, or replace its text with --text."""
    saved = _edit_text(file) if text is None else _save(file, asking.text_from([text]))
    sentence = f"Saved {_path(file)}." if saved else f"{file}.md is unchanged."
    if saved and saved.soul_cut and file == "soul":
        sentence += f" Its last {saved.soul_cut:,} characters are in no prompt; see prompt.soul_chars."
    output.report({file: getattr(saved or call(methods.IDENTITY_GET), file)}, sentence, as_json)


@app.command()
def path(file: OneOrBoth = None, as_json: options.Json = False) -> None:
    """Print where the files are."""
    paths = {name: str(_path(name)) for name in _chosen(file)}
    output.report(paths, "\n".join(paths.values()), as_json)


def _edit_text(file: File) -> SavedIdentity | None:
    before = _read(file)
    with editor.edited(before, f"memoryd identity edit {file} --text -") as text:
        if text == before:
            return None
        if _read(file) != before:
            raise CommandError(f"{file}.md was changed meanwhile. Compare with {_path(file)}.")
        return _save(file, text)


def _read(file: File) -> str:
    # From the disk, because the daemon's copy may lag behind it, or be empty if the file is unreadable.
    try:
        return asking.decode(_path(file).read_bytes(), str(_path(file)))
    except FileNotFoundError:
        return ""


def _save(file: File, text: str) -> SavedIdentity:
    return call(methods.IDENTITY_SET, **{file: text and f"{text}\n"})


def _chosen(file: File | None) -> list[File]:
    return [file] if file else ["soul", "user"]


def _path(file: File) -> Path:
    return Home().soul if file == "soul" else Home().user
