from typing import Annotated

from typer import Argument

from memoryd_cli import hooks


def hook(host: Annotated[str, Argument(metavar="HOST", help="As `memoryd setup` names it.")]) -> None:
    """Handle one of a host's hook events, from standard input. `memoryd setup` installs it."""
    hooks.run([host])
