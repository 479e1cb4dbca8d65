from typing import Annotated

from typer import Argument

from memoryd_cli.commands.shared import options, searching, writing
from memoryd_cli.commands.shared.framework import group, with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods
from memoryd_protocol.conflicts import Outdated
from memoryd_protocol.memories import Memory

app = group("Review what was outdated, and memories that may disagree.", default="list")


@app.command("list")
@with_option_sets
def list_conflicts(
    projects: options.Projects, limit: options.Limit = None, as_json: options.Json = False
) -> None:
    """List the pairs that are visible here, the newer of each first (the default)."""
    found = call(methods.CONFLICT_LIST, **projects.given(), limit=limit)
    if as_json:
        output.say_json(found)
        return
    if found.outdated:
        _show_outdated(found.outdated)
    if found.edited_twice:
        _show_edited_twice(found.edited_twice)
    if not found.conflicts:
        if not (found.outdated or found.edited_twice):
            listings.note_empty("No possible conflicts.", everywhere=projects.all_projects)
        return
    names = searching.project_names() if projects.all_projects else {}
    rows = [
        [
            str(pair),
            output.short(memory.id),
            output.day(memory.at),
            searching.where(memory, names),
            memory.text,
        ]
        for pair, conflict in enumerate(found.conflicts, 1)
        for memory in conflict.memories
    ]
    tables.table(["pair", "id", "date", "scope", "text"], rows)
    output.note(
        "`memoryd conflicts settle KEEP DROP` keeps one; `memoryd conflicts dismiss ID OTHER` keeps both."
    )


def _show_edited_twice(pairs: list[tuple[Memory, Memory]]) -> None:
    rows = [
        [output.short(memory.id), str(memory.version), fate, memory.text]
        for pair in pairs
        for memory, fate in zip(pair, ("kept", "in history"), strict=True)
    ]
    tables.table(["id", "version", "edited on two machines", "text"], rows, searching.LINES_PER_HIT)
    output.note(
        "`memoryd restore ID --version N` takes the other; `memoryd conflicts dismiss ID ID` leaves it so."
    )


def _show_outdated(pairs: list[Outdated]) -> None:
    rows = [
        [output.short(said.id), output.day(said.at), verdict, said.text]
        for pair in pairs
        for said, verdict in ((pair.newer, "later"), (pair.older, pair.ground.replace("_", " ")))
    ]
    tables.table(["id", "date", "outdated as", "text"], rows, searching.LINES_PER_HIT)
    output.note(
        "What is outdated is kept, and not told. `memoryd conflicts dismiss ID OTHER` has both told again."
    )


@app.command()
def settle(
    keep: Annotated[str, Argument(metavar="KEEP", help="The id of the memory that is right.")],
    drop: Annotated[str, Argument(metavar="DROP", help="The id of the one to archive.")],
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Keep one memory, and archive the other as replaced by it. `restore` undoes it."""
    dropped = call(methods.CONFLICT_SETTLE, keep=keep, drop=drop, reason=reason)
    outcome = "Archived" if dropped.state == "archived" else "Kept for those who do not see the other,"
    output.report(dropped, f"{outcome} {output.short(dropped.id)}: {writing.excerpt(dropped.text)}", as_json)


@app.command()
def dismiss(
    one: options.Id,
    other: Annotated[str, Argument(metavar="OTHER", help="The other of the pair.")],
    as_json: options.Json = False,
) -> None:
    """Keep both. Neither outdates the other, the pair is no longer listed, and refinement does not merge it."""
    done = call(methods.CONFLICT_DISMISS, ids=[one, other])
    output.report(done, f"Kept both {output.short(one)} and {output.short(other)}.", as_json)
