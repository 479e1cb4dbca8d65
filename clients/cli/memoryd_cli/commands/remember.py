from typing import Annotated

from typer import Argument

from memoryd_cli.commands.shared import options, writing
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods


@with_option_sets
def remember(
    words: Annotated[list[str], Argument(metavar="TEXT", help="What to keep; - reads standard input.")],
    fields: options.MemoryFields,
    replaces: options.Replaces = None,
    project: options.Project = None,
    session: options.Session = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Store a memory."""
    written = call(
        methods.MEMORY_WRITE,
        text=asking.text_from(words),
        replaces=replaces,
        project=project,
        session=session,
        reason=reason,
        **fields.given(),
    )
    output.report(written, writing.describe_write(written), as_json)
