from typing import Annotated

import typer

from memoryd_cli.mcp import run
from memoryd_cli.mcp.callers import MAX_AGENT_CHARS


def mcp(
    agent: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The name to record on what it writes. Default: the client's own."),
    ] = None,
) -> None:
    """Serve memory to an MCP client, on standard input and output."""
    if agent is not None and not 0 < len(agent) <= MAX_AGENT_CHARS:
        raise typer.BadParameter(f"must have 1 to {MAX_AGENT_CHARS} characters.", param_hint="--agent")
    run(agent)
