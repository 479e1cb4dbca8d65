from functools import partial
from typing import Annotated

from typer import Option

from memoryd_cli.commands.shared import deleted, options, searching
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.terminal import listings, output

_PAGE = 50


@with_option_sets
def list_memories(
    filters: options.Filters,
    only_deleted: Annotated[bool, Option("--deleted", help="The deleted ones that can be restored.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the memories that are visible here, newest first."""
    wants_episodes = filters.level or "episode" in (filters.kind or ())
    limit = _PAGE if filters.limit is None else filters.limit
    if only_deleted:
        deleted.show_deleted(filters, limit, as_json)
        return
    sources = ["memories", "episodes"] if wants_episodes else ["memories"]
    page = partial(searching.search, filters, sources=sources)
    found = page(limit=limit)
    if as_json:
        output.say_json(found)
        return
    searching.show_hits(found.hits, filters, "No memories to list.")
    listings.note_more(len(found.hits), limit, filters.offset, lambda at: page(limit=1, offset=at).hits)
