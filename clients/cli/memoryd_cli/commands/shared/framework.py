"""What Typer lacks: options shared as a set, repeatable choices, a default subcommand, help in sections."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args

import typer
from typer.core import TyperGroup

HELP_FLAGS = ["-h", "--help"]

Sections = dict[str, dict[str, Callable[..., None] | typer.Typer]]


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """A parameter whose type is a dataclass becomes one option for each of its fields."""
    sets: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            sets[name] = parameter.annotation
            flat += inspect.signature(sets[name]).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, option_set in sets.items():
            fields = dataclasses.fields(option_set)
            values[name] = option_set(**{field.name: values.pop(field.name) for field in fields})
        command(**values)

    signature = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flat])
    gathered.__signature__ = signature  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in flat}
    return gathered


def each_among(literal: object) -> dict[str, Any]:
    """Arguments for a repeatable option whose values are those of a `Literal`."""

    def check(values: list[str] | None) -> list[str] | None:
        for value in values or ():
            if value not in get_args(literal):
                raise typer.BadParameter(f"{value!r} is not one of {', '.join(get_args(literal))}.")
        return values

    return {"callback": check, "autocompletion": lambda: get_args(literal)}


def group(help: str, default: str) -> typer.Typer:
    """Subcommands, of which `default` runs when none is named."""

    class WithDefault(TyperGroup):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            unnamed = not args or (args[0].startswith("-") and args[0] not in HELP_FLAGS)
            # Completion parses the words so far, and must be left to offer the subcommands.
            if ctx.resilient_parsing and not args:
                unnamed = False
            return super().parse_args(ctx, [default, *args] if unnamed else args)

        def format_commands(self, ctx: Any, formatter: Any) -> None:
            with formatter.section("Commands"):
                formatter.write_dl([(name, _summary(command)) for name, command in self.commands.items()])

    return typer.Typer(cls=WithDefault, help=help)


def in_sections(sections: Sections, **settings: Any) -> typer.Typer:
    """Subcommands under headings, which Typer draws only in its framed help."""

    class WithSections(TyperGroup):
        def format_commands(self, ctx: Any, formatter: Any) -> None:
            width = max(map(len, self.commands))
            for heading, names in sections.items():
                with formatter.section(heading):
                    formatter.write_dl([(name.ljust(width), _summary(self.commands[name])) for name in names])

    app = typer.Typer(cls=WithSections, **settings)
    for commands in sections.values():
        for name, command in commands.items():
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name)
            else:
                app.command(name)(command)
    return app


def _summary(command: Any) -> str:
    """Wrapped by the formatter, where Typer would cut it short."""
    return str(command.help).partition("\n\n")[0]
