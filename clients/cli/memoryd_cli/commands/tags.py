from memoryd_cli.commands.shared import options
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods


@with_option_sets
def tags(reach: options.Reach, as_json: options.Json = False) -> None:
    """List the tags of the memories that are visible here.

    System tags come from a memory's origin. `list --tag` takes them too, but they cannot be set.
    """
    found = call(methods.TAG_LIST, **reach.given())
    if as_json:
        output.say_json(found)
    elif found.tags:
        rows = [[str(each.count), "system" if each.system else "custom", each.tag] for each in found.tags]
        tables.table(["memories", "type", "tag"], rows)
    else:
        listings.note_empty("No tags to list.", everywhere=reach.all_projects)
