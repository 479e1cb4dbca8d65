import os
import textwrap
from typing import Annotated

from typer import Argument, Option

from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods
from memoryd_protocol.sharing import FOLDER


def share(
    ids: Annotated[list[str], Argument(metavar="ID", help="This project's memories or drafts.")],
    yes: Annotated[bool, Option("--yes", "-y", help="Write the files without asking.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write memories or drafts into the repository's .memory/, for your team. Asks first."""
    for file in call(methods.MEMORY_SHARE, ids=ids, dry_run=True).files:
        output.note(f"{os.path.relpath(file.path)}{' (replaces the file there)' * file.replaces}")
        output.note(textwrap.indent(file.content, "  "))
    asking.confirm("Write this, for everyone who can read the repository once you push it?", yes)
    shared = call(methods.MEMORY_SHARE, ids=ids)
    lines = [f"Wrote {os.path.relpath(file.path)}" for file in shared.files]
    output.report(shared, "\n".join([*lines, f"Commit {FOLDER}/ and push it to tell your team."]), as_json)
