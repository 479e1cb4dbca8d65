import os
from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods


def backup(
    file: Annotated[
        str | None, Argument(metavar="FILE", help="A new file, or a folder. Default: the home's backups/.")
    ] = None,
    listing: Annotated[bool, Option("--list", help="List the backups in the home, newest first.")] = False,
    as_json: options.Json = False,
) -> None:
    """Save everything, with the settings and identity files, in one file."""
    if listing and file is not None:
        raise BadParameter("--list takes no file")
    if listing:
        _list(as_json)
        return
    if file is not None and not file.strip():
        raise BadParameter("the file's name is empty")
    if file and file.endswith("/") and not os.path.isdir(file):
        raise BadParameter(f"there is no folder {file}")
    made = call(methods.BACKUP_CREATE, path=file and os.path.abspath(file))
    output.report(made, f"Backed up to {made.path} ({_size(made.bytes)}).", as_json)


def _list(as_json: bool) -> None:
    found = call(methods.BACKUP_LIST)
    if as_json or not found.backups:
        output.report(found, "There are no backups yet. `memoryd backup` makes one.", as_json)
        return
    # Not a table, which would cut a long path short: it is there to be copied.
    for each in found.backups:
        output.say(f"{output.minute(each.at)}  {each.occasion:9} {_size(each.bytes):>10}  {each.path}")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
