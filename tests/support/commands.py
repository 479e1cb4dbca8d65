import typer

from memoryd_cli.app import app


def subcommands(command=None, path="memoryd"):
    """Each command's words, the command, and the parameters that its help shows."""
    command = command or typer.main.get_command(app)
    yield path, command, [each for each in command.params if not getattr(each, "hidden", False)]
    for name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from subcommands(child, f"{path} {name}")


def choices_of(parameter):
    return [getattr(each, "value", each) for each in parameter.type_descriptor.choices or ()]
