import re
from typing import Annotated

from typer import Argument

from memoryd_cli.commands.shared import options, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import History, Memory, Revision, Stage

_LINES = 6
# Not the counters and times, which move with every change or use.
_COMPARED = (
    *(
        "state",
        "title",
        "kind",
        "tags",
        "cues",
        "files",
        "level",
        "bucket",
        "key",
        "scope",
        "group",
        "about_user",
    ),
    *("importance", "priority", "pin", "epistemic", "hidden", "confirmed"),
)


def history(
    words: Annotated[list[str], Argument(metavar="ID|SUBJECT", help="A memory's id, or any words.")],
    project: options.Project = None,
    as_json: options.Json = False,
) -> None:
    """Show every version of a memory, or how a subject changed: when, by whom and why."""
    found, is_subject = _find(" ".join(words), project)
    if as_json:
        output.say_json(found)
    elif is_subject:
        _show_chains(found.chains)
    elif found.revisions:
        rows = [_row(revision, first=not index) for index, revision in enumerate(found.revisions)]
        tables.table(["version", "time", "action", "by", "run", "change (why)"], rows)
    else:
        output.note("No change to it is on record any more; see `memoryd config get forget.history_days`.")


def _find(words: str, project: str | None) -> tuple[History, bool]:
    """And whether it is of a subject. An imported memory's id can be any word, and "8080" can be a subject."""
    unknown = None
    if re.fullmatch(r"\S{4,200}", words):
        try:
            return call(methods.MEMORY_HISTORY, id=words), False
        except MemorydError as error:
            if error.type != "not_found":
                raise
            unknown = error
    found = call(methods.MEMORY_HISTORY, subject=words, project=project)
    if unknown and not found.chains and re.fullmatch(r"\[?[0-9a-fA-F]+]?", words):
        raise unknown
    return found, True


def _show_chains(chains: list[list[Stage]]) -> None:
    if not chains:
        output.note("Nothing is known of that here.")
    for position, chain in enumerate(chains):
        if position:
            output.say("")
        tables.table(
            ["id", "from", "until", "by", "text (how it ended)"], list(map(_stage_row, chain)), _LINES
        )


def _stage_row(stage: Stage) -> list[str]:
    ended = ": ".join(filter(None, [(stage.ended or "").replace("_", " "), stage.reason]))
    until = output.day(stage.held_until) if stage.held_until else "-"
    text = f"{stage.text} ({ended})" if ended else stage.text
    return [output.short(stage.id), output.day(stage.held_from), until, stage.by, text]


def _row(revision: Revision, first: bool) -> list[str]:
    before, after = revision.before, revision.after
    change = _difference(before, after) if before and after else (after.text if after else "")
    if first and before:
        # Older revisions have expired, so no other row shows this version.
        change += f"{'; ' if change else ''}version {before.version} said: {before.text}"
    why = f" ({revision.origin.reason})" if revision.origin.reason else ""
    return [
        str(after.version) if after else "-",
        output.minute(revision.at),
        revision.action,
        writing.author(revision.origin),
        output.short(revision.run or "-"),
        change + why,
    ]


def _difference(before: Memory, after: Memory) -> str:
    changes = [f"text: {after.text}"] if after.text != before.text else []
    for name in _COMPARED:
        old, new = getattr(before, name), getattr(after, name)
        if old != new:
            changes.append(f"{name.replace('_', ' ')}: {_spell(old)} -> {_spell(new)}")
    if after.at != before.at:
        changes.append(f"happened: {output.minute(before.at)} -> {output.minute(after.at)}")
    if after.project != before.project and after.scope == before.scope:
        changes.append("moved to another project")
    if after.superseded_by and after.superseded_by != before.superseded_by:
        changes.append(f"replaced by {output.short(after.superseded_by)}")
    return "; ".join(changes)


def _spell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = ", ".join(value)
    return "none" if value in (None, "") else str(value)
