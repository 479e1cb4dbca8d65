from pathlib import Path
from typing import Annotated

from typer import Option

from memoryd_cli.lifecycle import autostart
from memoryd_cli.terminal import output
from memoryd_protocol.local.home import Home

_USUAL_PORT = 7463


def panel(
    port: Annotated[
        int | None,
        Option(
            "--port", metavar="N", min=0, max=65535, help=f"0 for any. Default: {_USUAL_PORT} if it is free."
        ),
    ] = None,
    no_open: Annotated[bool, Option("--no-open", help="Print the link, and open no browser.")] = False,
    dsh_token: Annotated[
        bool, Option("--dsh-token", help="Only print the token that the page inside dsh 0.1 asks for.")
    ] = False,
    dsh_socket: Annotated[Path | None, Option("--dsh-socket", hidden=True)] = None,
) -> None:
    """See and steer everything in a browser."""
    from memoryd_cli.panel import serving, tokens

    if dsh_token:
        output.say(tokens.of_dsh(Home()))
    elif dsh_socket:
        serving.for_dsh(dsh_socket, tokens.of_dsh(Home()))
    else:
        autostart.ensure(Home())
        serving.on_port([_USUAL_PORT, 0] if port is None else [port], open_browser=not no_open)
