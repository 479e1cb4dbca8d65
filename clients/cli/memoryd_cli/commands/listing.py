from typing import Annotated

from typer import Option

from memoryd_cli import deleted, options, output, searching
from memoryd_cli.framework import with_option_sets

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
    found = searching.search(filters, sources=sources, limit=limit)
    if as_json:
        output.say_json(found)
        return
    searching.show_hits(found.hits, filters, "No memories to list.")
    if len(found.hits) == limit:
        following = (filters.offset or 0) + limit
        if searching.search(filters, sources=sources, limit=1, offset=following).hits:
            output.note(f"There are more: --offset {following} shows the next page.")
