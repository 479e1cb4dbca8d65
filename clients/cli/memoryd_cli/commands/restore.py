from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import deleted, options, replacing, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods


def restore(
    ids: Annotated[
        list[str], Argument(metavar="ID|FILE", help="Memories' ids or their first characters, or one backup.")
    ],
    version: Annotated[
        int | None, Option("--version", metavar="N", help="Go back to this version; `history` lists them.")
    ] = None,
    reason: options.Reason = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Bring back archived or deleted memories, or an earlier version of one, or a whole backup."""
    if any(map(replacing.names_a_file, ids)):
        if len(ids) > 1 or version is not None:
            raise BadParameter("a backup is restored by itself: give one file, and no id or --version")
        replacing.restore_backup(ids[0], yes, as_json)
        return
    if version is not None and len(ids) > 1:
        raise BadParameter("--version takes one id")
    # Every id is looked up before anything changes, so that a slip in one changes none.
    found = {memory.id: (memory, gone) for memory, gone in map(deleted.find_even_if_deleted, ids)}
    memories, lines = [], []
    for before, gone in found.values():
        memories.append(after := call(methods.MEMORY_RESTORE, id=before.id, version=version, reason=reason))
        id = output.short(after.id)
        if version is not None:
            outcome = f"Restored version {version} of {id}, now version {after.version}"
        else:
            outcome = f"Restored {id}" if gone or before.state == "archived" else f"Already active {id}"
        lines.append(f"{outcome}: {writing.excerpt(after.text)}")
    output.report({"memories": memories}, "\n".join(lines), as_json)
