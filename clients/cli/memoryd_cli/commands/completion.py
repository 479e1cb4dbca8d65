from typing import Annotated, Literal

from typer import Argument
from typer.completion import completion_init, get_completion_script  # type: ignore[attr-defined]

from memoryd_cli.terminal import output

# Typer does this only along with its --install-completion, which edits start-up files and cannot undo it.
completion_init()


def completion(shell: Annotated[Literal["bash", "zsh", "fish"], Argument(help="Your shell.")]) -> None:
    """Print the script that makes Tab complete this command."""
    output.say(get_completion_script(prog_name="memoryd", complete_var="_MEMORYD_COMPLETE", shell=shell))
