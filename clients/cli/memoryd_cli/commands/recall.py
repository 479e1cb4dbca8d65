from typing import Annotated

from typer import Argument, Option

from memoryd_cli import options, output, reading, searching
from memoryd_cli.framework import each_among, with_option_sets
from memoryd_protocol.recall import Source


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
            callback=each_among(Source),
        ),
    ] = None,
    no_touch: Annotated[bool, Option("--no-touch", help="Do not count this as a use of the hits.")] = False,
    as_json: options.Json = False,
) -> None:
    """Search memories, episodes and past messages, best first."""
    found = searching.search(
        filters, query=reading.text_from(words), sources=sources or None, touch=not no_touch
    )
    if as_json:
        output.say_json(found)
    else:
        searching.show_hits(found.hits, filters, "Nothing matches.")
