import re
from typing import Annotated

from msgspec.structs import replace
from typer import Argument, Option

from memoryd_cli.commands.shared import options, searching
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods
from memoryd_protocol.memories import Level
from memoryd_protocol.recall import Hit

_ROLLUPS = ("day", "week", "month", "year")
_MARKUP = re.compile(r"^(?:- |#+ )|^\*\*(.*)\*\*$", re.MULTILINE)


@with_option_sets
def timeline(
    projects: options.Projects,
    id: Annotated[str | None, Argument(metavar="ID", help="List what this episode was made from.")] = None,
    level: Annotated[Level | None, Option(help="Only episodes of this level.")] = None,
    period: Annotated[
        str | None, Option("--period", metavar="PERIOD", help="2026, 2026-03, 2026-W10 or 2026-03-02.")
    ] = None,
    kind: options.Kinds = None,
    tags: options.WithTags = None,
    since: options.Since = None,
    until: options.Until = None,
    include_archived: options.IncludeArchived = False,
    limit: options.Limit = None,
    offset: options.Offset = None,
    as_json: options.Json = False,
) -> None:
    """Page through the summaries by day, week, month and year."""
    page = call(
        methods.TIMELINE_BROWSE,
        id=id,
        level=level,
        period=period,
        kind=kind or None,
        tags=tags or None,
        since=since,
        until=until,
        include_archived=include_archived,
        limit=limit,
        offset=offset,
        **projects.given(),
    )
    if as_json:
        output.say_json(page)
    elif page.entries:
        _show(page.entries, projects.all_projects)
        listings.note_total(len(page.entries), offset, page.total)
        if any(entry.source_count for entry in page.entries):
            output.note("`memoryd timeline ID` lists an entry's sources; `memoryd show ID` prints it whole.")
    elif id and not page.total:
        output.note(f"No sources to list. `memoryd show {id}` prints the entry itself.")
    else:
        sentence = "Nothing to list. `memoryd summarize` brings the timeline up to date."
        listings.note_empty(sentence, everywhere=projects.all_projects, offset=offset)


def _show(entries: list[Hit], all_projects: bool) -> None:
    names = searching.project_names() if all_projects else {}
    rows = [
        [
            output.short(entry.id),
            _when(entry),
            entry.level or entry.kind or "message",
            str(entry.source_count or "-"),
            *([searching.where(entry, names)] if all_projects else []),
            searching.describe(_preview(entry)),
        ]
        for entry in entries
    ]
    headings = ["id", "when", "level", "from", *(["scope"] if all_projects else []), "text"]
    tables.table(headings, rows, searching.LINES_PER_HIT)


def _preview(entry: Hit) -> Hit:
    """Leaves out a title that the columns or the text repeat, and Markdown that is noise on one line."""
    if entry.kind != "episode":
        return entry
    text = _MARKUP.sub(lambda found: f"{found[1]}:" if found[1] else "", entry.text)
    of_period = entry.level in _ROLLUPS and entry.bucket and entry.title.startswith(entry.bucket)
    repeated = of_period or entry.title.rstrip("…") in text.partition("\n")[0]
    return replace(entry, title="" if repeated else entry.title, text=text)


def _when(entry: Hit) -> str:
    return entry.bucket if entry.level in _ROLLUPS and entry.bucket else output.minute(entry.at)
