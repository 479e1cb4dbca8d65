from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import options, running
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods


def curate(
    ids: Annotated[list[str] | None, Argument(metavar="ID", help="Only these memories.")] = None,
    group: Annotated[
        str | None, Option("--group", "-g", metavar="NAME", help="Only memories of this group.")
    ] = None,
    limit: options.Limit = None,
    apply: Annotated[str | None, Option(metavar="RUN", help="Carry out the verdicts of that review.")] = None,
    raise_priority: Annotated[
        bool, Option("--raise-priority", help="With --apply: raise reusable memories to at least 60.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Have a model sort memories into reusable and one-off. Nothing changes until --apply."""
    if apply and (group or limit):
        raise BadParameter("--group and --limit choose what to review, and do not go with --apply")
    if raise_priority and not apply:
        raise BadParameter("--raise-priority goes only with --apply")
    if apply:
        applied = call(methods.CURATE_APPLY, run=apply, ids=ids or None, raise_priority=raise_priority)
        (output.say_json if as_json else running.report)(applied)
        return
    run = running.follow(call(methods.CURATE_REVIEW, wait=0, ids=ids or None, group=group, limit=limit).run)
    review = call(methods.CURATE_REVIEW, run=run.run)
    if as_json:
        output.say_json(review)
    running.require_done(run)
    if as_json:
        return
    if unseen := run.counts.get("without_a_model"):
        output.note(f"Left out, since no model may see them: {unseen:,}.")
    if not review.verdicts:
        output.note("There is nothing to review.")
        return
    rows = [
        [output.short(each.id), each.verdict, each.group or "", running.with_why(each.excerpt, each.reason)]
        for each in review.verdicts
    ]
    tables.table(["id", "verdict", "group", "text (why)"], rows)
    output.note(f"Nothing has changed. `memoryd curate --apply {output.short(run.run)}` carries this out.")
