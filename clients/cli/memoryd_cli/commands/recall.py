from typing import Annotated

from typer import Argument, Option

from memoryd_cli.commands.shared import options, searching
from memoryd_cli.commands.shared.framework import each_among, with_option_sets
from memoryd_cli.terminal import asking, output
from memoryd_protocol.recall import Source

# The daemon counts no further.
_ARCHIVED_COUNTED = 20


@with_option_sets
def recall(
    words: Annotated[list[str], Argument(metavar="QUERY", help="Any words; - reads standard input.")],
    filters: options.Filters,
    sources: Annotated[
        list[str] | None,
        Option(
            "--source",
            metavar="SOURCE",
            help="Only memories, episodes or messages; repeatable.",
            **each_among(Source),
        ),
    ] = None,
    no_touch: Annotated[bool, Option("--no-touch", help="Do not count this as a use of the hits.")] = False,
    as_json: options.Json = False,
) -> None:
    """Search memories, episodes and past messages, best first."""
    found = searching.search(
        filters, query=asking.text_from(words), sources=sources or None, touch=not no_touch
    )
    if as_json:
        output.say_json(found)
        return
    count = found.archived_matches
    searching.show_hits(found.hits, filters, "Nothing active matches." if count else "Nothing matches.")
    if found.as_of:
        output.note(f"As of {output.day(found.as_of)}.")
    if count:
        number = f"{count} or more" if count >= _ARCHIVED_COUNTED else count
        matches = "memory matches" if count == 1 else "memories match"
        output.note(f"{number} archived {matches}: add --include-archived to search the archive too.")
