from typing import Annotated

from typer import Option

from memoryd_cli.commands.shared import options, running, searching, writing
from memoryd_cli.commands.shared.framework import group, with_option_sets
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, listings, output, tables
from memoryd_protocol import methods
from memoryd_protocol.drafts import Draft, DraftState

app = group("See what was learned from conversations.", default="list")


@app.command("list")
@with_option_sets
def list_drafts(
    projects: options.Projects,
    state: Annotated[DraftState, Option(help="Which drafts to list.")] = "pending",
    limit: options.Limit = None,
    offset: options.Offset = None,
    as_json: options.Json = False,
) -> None:
    """List this project's drafts, newest first (the default)."""
    where = projects.given() | {"scope": "all" if projects.all_projects else "project"}
    found = call(methods.DRAFT_LIST, **where, state=state, limit=limit, offset=offset)
    if as_json:
        output.say_json(found)
        return
    if not found.drafts:
        listings.note_empty(f"No {state} drafts.", everywhere=projects.all_projects, offset=offset)
        return
    show(found.drafts)
    listings.note_total(len(found.drafts), offset, found.total)


def show(drafts: list[Draft]) -> None:
    names = searching.project_names()
    rows = [
        [
            output.short(draft.id),
            output.day(draft.at),
            draft.signal,
            "all" if draft.about_user else names.get(draft.project or "", ""),
            _described(draft),
        ]
        for draft in drafts
    ]
    tables.table(["id", "date", "signal", "project", "text"], rows, searching.LINES_PER_HIT)


def _described(draft: Draft) -> str:
    if draft.signal == "review":
        kept, *retired = map(output.short, draft.about)
        return f"Keep {kept} and retire {', '.join(retired)} ({draft.reason}): {draft.text}"
    again = (
        f"{'corrected' if draft.signal == 'lesson' else 'said'} {draft.count} times"
        if draft.count > 1
        else None
    )
    outdated = f"[outdated by {output.short(draft.outdated_by)}] " if draft.outdated_by else ""
    held = f"[held until {output.day(draft.held_until)}] " if draft.held_until else ""
    return outdated + held + running.with_why(draft.text, again)


@app.command()
@with_option_sets
def promote(
    id: options.Id,
    *,
    text: options.NewText = None,
    fields: options.DraftFields,
    replaces: options.Replaces = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Turn a draft into a memory, or carry out the merge that it proposes."""
    wording = None if text is None else asking.text_from([text])
    written = call(
        methods.DRAFT_PROMOTE, id=id, text=wording, replaces=replaces, reason=reason, **fields.given()
    )
    output.report(written, writing.describe_write(written), as_json)


@app.command()
def discard(ids: options.Ids, reason: options.Reason = None, as_json: options.Json = False) -> None:
    """Drop drafts."""
    discarded = []
    for id in ids:
        discarded.append(draft := call(methods.DRAFT_DISCARD, id=id, reason=reason))
        if not as_json:
            output.say(f"Discarded {output.short(draft.id)}: {writing.excerpt(draft.text)}")
    if as_json:
        output.say_json({"drafts": discarded})
