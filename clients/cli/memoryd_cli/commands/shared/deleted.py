"""Finding and listing memories that were deleted."""

import typer

from memoryd_cli.commands.shared import searching
from memoryd_cli.commands.shared.options import Filters, Projects
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.forgetting import Snapshots
from memoryd_protocol.memories import Memory, Revision

_FILTERS = {"all_projects", "project", "session", "limit", "offset"}


def _revisions(id: str) -> list[Revision]:
    try:
        return call(methods.MEMORY_HISTORY, id=id).revisions
    except MemorydError as error:
        if error.type != "not_found":
            raise
        return []


def _last_seen(id: str) -> Memory | None:
    """A deleted memory or a message, which `memory.get` does not find, as its history last had it."""
    revisions = _revisions(id)
    return (revisions[-1].after or revisions[-1].before) if revisions else None


def find_even_if_deleted(id: str) -> tuple[Memory, bool]:
    """The memory, and whether it is deleted."""
    try:
        return call(methods.MEMORY_GET, id=id), False
    except MemorydError as error:
        if error.type == "not_found" and (memory := _last_seen(id)):
            return memory, True
        raise


def find_all(ids: list[str]) -> list[Memory]:
    """Memories and messages. Every id is looked up before anything changes, so that a slip in one changes none."""
    found = {}
    for id in ids:
        try:
            memory = call(methods.MEMORY_GET, id=id)
        except MemorydError as error:
            # Only a message's history ends with anything but a deletion.
            last = _revisions(id)[-1:] if error.type == "not_found" else []
            if not (last and last[0].after):
                raise
            memory = last[0].after
        found[memory.id] = memory
    return list(found.values())


def show_deleted(filters: Filters, limit: int, as_json: bool) -> None:
    if {name for name, value in filters.given().items() if value is not False} - _FILTERS:
        raise typer.BadParameter("--deleted can be combined only with --all, --project, --session and paging")

    def page(limit: int, offset: int | None) -> Snapshots:
        where = Projects(filters.all_projects, filters.project).given()
        return call(methods.MEMORY_LIST_DELETED, **where, session=filters.session, limit=limit, offset=offset)

    found = page(limit, filters.offset)
    if as_json:
        output.say_json(found)
        return
    if not found.snapshots:
        listings.note_empty("No deleted memories.", everywhere=filters.all_projects, offset=filters.offset)
        return
    names = searching.project_names() if filters.all_projects else {}
    rows = [
        [
            output.short(each.memory.id),
            output.day(each.deleted_at),
            each.memory.kind,
            searching.where(each.memory, names),
            each.memory.text,
        ]
        for each in found.snapshots
    ]
    tables.table(["id", "deleted", "kind", "scope", "text"], rows, searching.LINES_PER_HIT)
    listings.note_more(len(rows), limit, filters.offset, lambda at: page(1, at).snapshots)
