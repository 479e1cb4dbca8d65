from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import deleted, forecasting, options, running, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods


def forget(
    ids: Annotated[
        list[str] | None, Argument(metavar="ID", help="The memories or messages to archive.")
    ] = None,
    forecast: Annotated[
        int | None,
        Option(
            "--forecast",
            metavar="DAYS",
            min=0,
            max=forecasting.MAX_DAYS,
            help="Show what will be unpinned, archived or deleted within this many days.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what a pass would do now.")] = False,
    run: Annotated[bool, Option("--run", help="Run a forgetting pass now, over every project.")] = False,
    limit: options.Limit = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Archive memories (`restore` undoes it), or preview or run a forgetting pass."""
    if [bool(ids), forecast is not None, dry_run, run].count(True) != 1:
        raise BadParameter("give exactly one of: ids to archive, --forecast DAYS, --dry-run, --run")
    if limit is not None and (ids or run):
        raise BadParameter("--limit goes only with --forecast or --dry-run")
    if ids:
        _archive(ids, reason, as_json)
    elif run:
        running.run_to_end(methods.FORGET_RUN, as_json=as_json, reason=reason)
    else:
        forecasting.show_forecast(forecast or 0, limit, as_json)


def _archive(ids: list[str], reason: str | None, as_json: bool) -> None:
    memories, lines = [], []
    for memory in deleted.find_all(ids):
        memories.append(call(methods.MEMORY_FORGET, id=memory.id, reason=reason))
        outcome = "Forgot" if memory.state == "active" else "Already archived"
        lines.append(f"{outcome} {output.short(memory.id)}: {writing.excerpt(memory.text)}")
    output.report({"memories": memories}, "\n".join(lines), as_json)
