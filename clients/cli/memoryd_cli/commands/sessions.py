from functools import partial

from memoryd_cli.commands.shared import options, searching
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods

_PAGE = 20


@with_option_sets
def sessions(
    projects: options.Projects,
    limit: options.Limit = None,
    offset: options.Offset = None,
    as_json: options.Json = False,
) -> None:
    """List conversations, the latest first, with the ids that --session takes."""
    limit = _PAGE if limit is None else limit
    page = partial(call, methods.SESSION_LIST, **projects.given())
    found = page(limit=limit, offset=offset)
    if as_json:
        output.say_json(found)
        return
    if not found.sessions:
        listings.note_empty("No conversations.", everywhere=projects.all_projects, offset=offset)
        return
    names = searching.project_names()
    rows = [
        [each.id, output.minute(each.seen_at), names.get(each.project, ""), each.title]
        for each in found.sessions
    ]
    tables.table(["session", "last seen", "project", "title"], rows)
    listings.note_more(len(rows), limit, offset, lambda at: page(limit=1, offset=at).sessions)
