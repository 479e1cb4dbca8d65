"""What `recall` and `list` share: the call, and the table of its hits."""

import typer

from memoryd_cli.commands.shared.options import Filters
from memoryd_cli.connection import call, call_with
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods
from memoryd_protocol.memories import Memory
from memoryd_protocol.recall import Hit, Hits

LINES_PER_HIT = 3


def search(filters: Filters, **more: object) -> Hits:
    fields = filters.given() | more
    if fields.pop("all_projects"):
        if filters.scope or filters.project:
            raise typer.BadParameter("--all cannot be combined with --scope or --project")
        fields["scope"] = "all"
    return call_with(methods.RECALL, fields)


def project_names() -> dict[str | None, str]:
    return {project.id: project.name for project in call(methods.PROJECT_LIST).projects}


def show_hits(hits: list[Hit], filters: Filters, if_none: str) -> None:
    if not hits:
        listings.note_empty(if_none, everywhere=filters.all_projects, offset=filters.offset)
        return
    names = project_names() if filters.all_projects else {}
    rows = [
        [output.short(hit.id), output.day(hit.at), hit.kind or "message", where(hit, names), describe(hit)]
        for hit in hits
    ]
    tables.table(["id", "date", "kind", "scope", "text"], rows, LINES_PER_HIT)


def where(hit: Hit | Memory, names: dict[str | None, str]) -> str:
    return names.get(hit.project, hit.scope) if hit.scope == "project" else hit.scope


def describe(hit: Hit) -> str:
    marks = [hit.state == "archived" and not hit.held_until and "archived", hit.hidden and "hidden", hit.pin]
    if hit.outdated_by and hit.outdated_at:
        marks.append(f"outdated on {output.day(hit.outdated_at)} by {output.short(hit.outdated_by)}")
    if hit.held_from and hit.held_until:
        marks.append(f"held {output.day(hit.held_from)} to {output.day(hit.held_until)}")
    lead = (hit.name or hit.origin.by) if hit.source == "messages" else hit.title
    return " ".join(
        [*(f"[{mark}]" for mark in marks if mark), f"{lead}: {hit.text}" if lead else hit.text]
        + [f"#{tag}" for tag in hit.tags]
    )
