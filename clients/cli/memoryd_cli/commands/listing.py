from functools import partial
from typing import Annotated

import msgspec
from typer import Option

from memoryd_cli.commands import drafts
from memoryd_cli.commands.shared import deleted, options, searching
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output
from memoryd_protocol import methods
from memoryd_protocol.drafts import Drafts

_PAGE = 50


@with_option_sets
def list_memories(
    filters: options.Filters,
    only_deleted: Annotated[bool, Option("--deleted", help="The deleted ones that can be restored.")] = False,
    as_json: options.Json = False,
) -> None:
    """List the memories that are visible here, newest first, and what was learned from conversations."""
    wants_episodes = filters.level or "episode" in (filters.kind or ())
    limit = _PAGE if filters.limit is None else filters.limit
    if only_deleted:
        deleted.show_deleted(filters, limit, as_json)
        return
    sources = ["memories", "episodes"] if wants_episodes else ["memories"]
    page = partial(searching.search, filters, sources=sources)
    found = page(limit=limit)
    learned = _learned(filters, limit)
    if as_json:
        output.say_json(msgspec.structs.asdict(found) | {"learned": learned.drafts})
        return
    if found.hits or not learned.drafts:
        searching.show_hits(found.hits, filters, "No memories to list.")
        listings.note_more(len(found.hits), limit, filters.offset, lambda at: page(limit=1, offset=at).hits)
    if learned.drafts:
        output.say("\n" * bool(found.hits) + "Learned from conversations:")
        drafts.show(learned.drafts)
        if learned.total > limit:
            output.note(f"{learned.total:,} in all; `memoryd drafts` pages through them.")


def _learned(filters: options.Filters, limit: int) -> Drafts:
    """Drafts have none of a memory's fields, so any filter on those leaves them out."""
    given = {name for name, value in filters.given().items() if value}
    if not given <= {"all_projects", "project", "limit", "as_of"}:
        return Drafts(drafts=[], total=0)
    scope = "all" if filters.all_projects else "project"
    return call(methods.DRAFT_LIST, project=filters.project, scope=scope, limit=limit, as_of=filters.as_of)
