from dataclasses import dataclass
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from memoryd_cli.commands.shared import options
from memoryd_cli.commands.shared.framework import group, with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output, tables
from memoryd_protocol import methods
from memoryd_protocol.groups import Group, GroupChanged

app = group("Sort memories into groups, which the prompt lists and a conversation can apply.", default="list")

Name = Annotated[str, Argument(metavar="NAME", help="The group's name, in any case.")]


@dataclass(frozen=True)
class GroupFields(options.OptionSet):
    description: Annotated[str | None, Option(metavar="TEXT", help="What it holds, for the index.")] = None
    tags: Annotated[list[str] | None, Option("--tag", "-t", metavar="TAG", help="A tag; repeatable.")] = None
    priority: Annotated[int | None, Option(metavar="0-100", help="Higher comes first in the prompt.")] = None
    auto_summary: Annotated[bool | None, Option(help="Allow summaries to be written into it.")] = None
    scope: Annotated[
        Literal["global", "project", "session", "none"] | None,
        Option(help="The scope of a memory written into it that states none."),
    ] = None


@app.command("list")
@with_option_sets
def list_groups(reach: options.Reach, as_json: options.Json = False) -> None:
    """List the groups that are visible here, by priority (the default)."""
    found = call(methods.GROUP_LIST, **reach.given())
    if as_json:
        output.say_json(found)
    elif found.groups:
        rows = [
            [each.name, str(each.count), str(each.priority), each.scope or "-", _about(each)]
            for each in found.groups
        ]
        tables.table(["name", "memories", "priority", "scope", "description"], rows)
    else:
        output.note("No groups to list. `memoryd group create NAME` makes one.")


@app.command()
@with_option_sets
def create(
    name: Name,
    fields: GroupFields,
    session: options.Session = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Make a group."""
    made = call(methods.GROUP_CREATE, group=name, session=session, reason=reason, **fields.given())
    output.report(made, f"Created the group {made.group.name}.", as_json)


@app.command()
@with_option_sets
def edit(
    name: Name,
    fields: GroupFields,
    session: options.Session = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Change a group's fields.

    --scope also moves its memories that are visible here, but for those whose scope was set on their own;
    --scope none moves nothing. --tag replaces the whole list. An empty value, as in --tag '', clears a field.
    """
    if not (changes := fields.given()):
        raise typer.BadParameter("say what to change, as with --description, --tag, --priority or --scope")
    changed = call(methods.GROUP_UPDATE, group=name, session=session, reason=reason, **changes)
    output.report(changed, f"Updated the group {changed.group.name}.{_moves(changed)}", as_json)


@app.command()
def rename(
    name: Name,
    new_name: Annotated[str, Argument(metavar="NEW_NAME", help="What to call it.")],
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Give a group another name."""
    changed = call(methods.GROUP_UPDATE, group=name, name=new_name, reason=reason)
    output.report(changed, f"{name} is now called {changed.group.name}.", as_json)


@app.command()
def delete(
    name: Name, yes: options.Yes = False, reason: options.Reason = None, as_json: options.Json = False
) -> None:
    """Remove a group. Its memories, in every project, move to the default group."""
    asking.confirm(f"Delete the group {name}? Its memories, in every project, go to the default group.", yes)
    left = call(methods.GROUP_DELETE, group=name, reason=reason)
    moved = f" {_memories(left.moved)} moved to {left.group.name}." if left.moved else ""
    output.report(left, f"Deleted the group {name}.{moved}", as_json)


@app.command()
def bind(name: Name, session: options.RequiredSession, as_json: options.Json = False) -> None:
    """Choose the group for a conversation's summaries."""
    bound = call(methods.GROUP_BIND, group=name, session=session)
    output.report(bound, f"Summaries of {session} are bound to {bound.group.name}.", as_json)


@app.command()
def unbind(session: options.RequiredSession, as_json: options.Json = False) -> None:
    """Undo `bind`."""
    unbound = call(methods.GROUP_UNBIND, session=session)
    output.report(unbound, f"Summaries of {session} go to the default group.", as_json)


def _about(group: Group) -> str:
    marks = {"applied": group.applied, "bound": group.bound, "auto-summary": group.auto_summary}
    words = [f"[{mark}]" for mark, holds in marks.items() if holds]
    return " ".join([*words, group.description, *(f"#{tag}" for tag in group.tags)])


def _moves(changed: GroupChanged) -> str:
    moved = f" {_memories(changed.moved)} moved to {changed.group.scope} scope." if changed.moved else ""
    if not changed.spared:
        return moved
    return (
        f"{moved}\n{_memories(changed.spared)} stayed, having a scope set on purpose or no session to go to. "
        "`memoryd edit ID --scope SCOPE` moves one."
    )


def _memories(count: int) -> str:
    return "1 memory" if count == 1 else f"{count} memories"
