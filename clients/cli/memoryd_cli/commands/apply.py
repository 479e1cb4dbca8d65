from typing import Annotated

import typer
from typer import Option

from memoryd_cli.commands.shared import options, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.knowledge import Applied
from memoryd_protocol.memories import Memory


def apply(
    session: options.RequiredSession,
    groups: Annotated[
        list[str] | None, Option("--group", "-g", metavar="NAME", help="Apply this group; repeatable.")
    ] = None,
    ids: Annotated[
        list[str] | None, Option("--memory", "-m", metavar="ID", help="Apply this memory; repeatable.")
    ] = None,
    none: Annotated[bool, Option("--none", help="Apply nothing at all.")] = False,
    default: Annotated[bool, Option("--default", help="Go back to the default groups.")] = False,
    as_json: options.Json = False,
) -> None:
    """Show or choose the knowledge that a conversation's prompt quotes.

    --group and --memory together replace the earlier choice.
    """
    if sum([bool(groups or ids), none, default]) > 1:
        raise typer.BadParameter("give only one of --none, --default, or a choice with --group and --memory")
    if default:
        applied = call(methods.KNOWLEDGE_RESET, session=session)
    elif none or groups or ids:
        applied = call(methods.KNOWLEDGE_APPLY, session=session, groups=groups, ids=ids)
    else:
        applied = call(methods.KNOWLEDGE_GET, session=session)
    if as_json:
        output.say_json(applied)
    else:
        _show(applied, session)


def _show(applied: Applied, session: str) -> None:
    rows = [["group", name] for name in applied.groups] + [
        ["memory", _describe(memory)] for memory in writing.find_all(applied.ids)
    ]
    headlines = {
        "default": "applies the default:" if rows else "applies the default, which is nothing.",
        "chosen": "applies its own choice:" if rows else "applies its own choice, of which nothing is left.",
        "none": "applies nothing. --default goes back to the default groups.",
    }
    output.say(f"{session} {headlines[applied.state]}")
    if rows:
        tables.table(["type", "applied"], rows)


def _describe(memory: Memory) -> str:
    # It stays picked, but the prompt no longer quotes it.
    mark = "[archived] " if memory.state == "archived" else "[hidden] " if memory.hidden else ""
    return f"{output.short(memory.id)} {mark}{writing.excerpt(memory.text)}"
