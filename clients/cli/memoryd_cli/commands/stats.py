from memoryd_cli.commands.shared import options
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods


@with_option_sets
def stats(projects: options.Projects, as_json: options.Json = False) -> None:
    """Count memories and episodes by kind, level, month and state."""
    found = call(methods.STATS_GET, **projects.given())
    if as_json:
        output.say_json(found)
        return
    months = dict(sorted(found.period.items(), reverse=True))
    counts = {"kind": found.kind, "level": found.level, "month": months, "state": found.state}
    rows = [[by, name, f"{count:,}"] for by, each in counts.items() for name, count in each.items() if count]
    if rows:
        tables.table(["by", "value", "count"], rows)
    else:
        listings.note_empty("Nothing to count.", everywhere=projects.all_projects)
