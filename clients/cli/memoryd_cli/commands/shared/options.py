"""The arguments and options that several subcommands share. A field is named as on the wire."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared.framework import each_among
from memoryd_protocol.memories import Epistemic, Kind, Level, PinChoice, Scope


def locate_project(project: str | None) -> str | None:
    """The daemon stands elsewhere, so a relative directory is made absolute. A bare word is a name or id."""
    if project and (project in (".", "..") or "/" in project) and os.path.isdir(project):
        return os.path.abspath(project)
    return project


_ID_HELP = "An id, or its first four or more characters."

Id = Annotated[str, Argument(metavar="ID", help=_ID_HELP)]
Ids = Annotated[list[str], Argument(metavar="ID", help=_ID_HELP)]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Go ahead without asking.")]
Reason = Annotated[str | None, Option("--reason", metavar="TEXT", help="Why, for the history.")]
Session = Annotated[str | None, Option("--session", metavar="ID", help="Act within this conversation.")]
RequiredSession = Annotated[str, Option("--session", metavar="ID", help="The conversation.")]
All = Annotated[bool, Option("--all", "-a", help="Look in every project.")]
Limit = Annotated[int | None, Option("--limit", "-n", metavar="N", help="Show at most this many.")]
Offset = Annotated[int | None, Option("--offset", metavar="N", help="Skip this many first.")]
NewText = Annotated[str | None, Option("--text", metavar="TEXT", help="New wording; - reads standard input.")]
Replaces = Annotated[
    str | None, Option("--replaces", metavar="ID", help="Archive this memory as out of date.")
]
Kinds = Annotated[
    list[str] | None,
    Option("--kind", "-k", metavar="KIND", help="Only this kind; repeatable.", **each_among(Kind)),
]
WithTags = Annotated[
    list[str] | None, Option("--tag", "-t", metavar="TAG", help="Only with this tag; repeatable.")
]
Since = Annotated[str | None, Option(metavar="TIME", help="From this ISO 8601 date or time.")]
Until = Annotated[str | None, Option(metavar="TIME", help="Up to and including this one.")]
IncludeArchived = Annotated[bool, Option("--include-archived", help="Also archived memories.")]
Project = Annotated[
    str | None,
    Option(
        "--project",
        "-p",
        metavar="PROJECT",
        help="A name, id or directory, in place of the current project.",
        callback=locate_project,
    ),
]


@dataclass(frozen=True)
class OptionSet:
    def given(self) -> dict[str, object]:
        """Only what was stated. An empty word, as in `--tag ''`, states an empty list."""
        return {
            name: [word for word in value if word] if isinstance(value, list) else value
            for name, value in dataclasses.asdict(self).items()
            if value not in (None, [])
        }


@dataclass(frozen=True)
class DraftFields(OptionSet):
    """The fields of a memory that can be set when a draft is promoted."""

    title: Annotated[str | None, Option(metavar="TEXT", help="A heading; it counts extra in search.")] = None
    kind: Annotated[Kind | None, Option("--kind", "-k", help="It decides how fast the memory cools.")] = None
    tags: Annotated[list[str] | None, Option("--tag", "-t", metavar="TAG", help="A tag; repeatable.")] = None
    cues: Annotated[
        list[str] | None, Option("--cue", metavar="WORDS", help="Other words to find it by; repeatable.")
    ] = None
    files: Annotated[
        list[str] | None,
        Option("--file", metavar="PATH", help="A file or folder that it is about; repeatable."),
    ] = None
    key: Annotated[
        str | None, Option("--key", metavar="KEY", help="A later write with this key overwrites it.")
    ] = None
    scope: Annotated[Scope | None, Option(help="Where it is visible.")] = None
    group: Annotated[str | None, Option("--group", "-g", metavar="NAME", help="Its group.")] = None
    about_user: Annotated[bool | None, Option(help="It is about you, not about a project.")] = None
    importance: Annotated[int | None, Option(metavar="1-5", help="How bad it would be to lose it.")] = None
    pin: Annotated[PinChoice | None, Option(help="Keep it in the prompt.")] = None
    epistemic: Annotated[Epistemic | None, Option(help="How it is known.")] = None


@dataclass(frozen=True)
class MemoryFields(DraftFields):
    priority: Annotated[int | None, Option(metavar="0-100", help="Its place in the prompt.")] = None
    hidden: Annotated[bool | None, Option(help="Keep it out of recall and prompts.")] = None
    at: Annotated[str | None, Option(metavar="TIME", help="When it happened, in ISO 8601.")] = None
    level: Annotated[Level | None, Option(help="What an episode spans.")] = None
    bucket: Annotated[str | None, Option(metavar="PERIOD", help="An episode's period.")] = None


@dataclass(frozen=True)
class TagChanges(OptionSet):
    add_tags: Annotated[
        list[str] | None, Option("--add-tag", metavar="TAG", help="Add a tag and keep the rest; repeatable.")
    ] = None
    remove_tags: Annotated[
        list[str] | None, Option("--remove-tag", metavar="TAG", help="Take a tag off; repeatable.")
    ] = None


@dataclass(frozen=True)
class Projects(OptionSet):
    """This project, another, or all."""

    all_projects: All = False
    project: Project = None

    def given(self) -> dict[str, object]:
        if self.all_projects and self.project:
            raise BadParameter("--all cannot be combined with --project")
        return {"project": self.project, "scope": "all" if self.all_projects else None}


@dataclass(frozen=True)
class Reach(Projects):
    """Which memories a listing counts."""

    session: Session = None
    scope: Annotated[Scope | None, Option(help="Only this scope.")] = None

    def given(self) -> dict[str, object]:
        if self.all_projects and self.scope:
            raise BadParameter("--all cannot be combined with --scope")
        return super().given() | {"session": self.session} | ({"scope": self.scope} if self.scope else {})


@dataclass(frozen=True)
class Filters(OptionSet):
    all_projects: All = False
    project: Project = None
    session: Session = None
    scope: Annotated[Scope | None, Option(help="Only this scope.")] = None
    kind: Kinds = None
    tags: WithTags = None
    group: Annotated[str | None, Option("--group", "-g", metavar="NAME", help="Only in this group.")] = None
    level: Annotated[Level | None, Option(help="Only episodes of this level.")] = None
    since: Since = None
    until: Until = None
    as_of: Annotated[str | None, Option(metavar="TIME", help="What held at this date or time.")] = None
    include_archived: IncludeArchived = False
    include_hidden: Annotated[bool, Option("--include-hidden", help="Also hidden memories.")] = False
    limit: Limit = None
    offset: Offset = None
