from functools import partial
from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import options, running
from memoryd_cli.connection import call
from memoryd_cli.terminal import listings, output, tables
from memoryd_protocol import methods
from memoryd_protocol.runs import Run

_RUNS_PER_PAGE = 20
_DECISIONS_PER_PAGE = 200


def runs(
    run: Annotated[str | None, Argument(metavar="RUN", help="Show this run and its decisions.")] = None,
    kind: Annotated[
        str | None, Option("--kind", "-k", metavar="KIND", help="Only runs of this kind, such as forget.")
    ] = None,
    limit: options.Limit = None,
    offset: options.Offset = None,
    as_json: options.Json = False,
) -> None:
    """List background runs, newest first, or show what one decided."""
    if run is None:
        _list(kind, _RUNS_PER_PAGE if limit is None else limit, offset or 0, as_json)
    elif kind is not None:
        raise BadParameter("--kind cannot be combined with a run")
    else:
        _show(run, _DECISIONS_PER_PAGE if limit is None else limit, offset or 0, as_json)


def _list(kind: str | None, limit: int, offset: int, as_json: bool) -> None:
    page = partial(call, methods.RUN_LIST, kind=kind)
    found = page(limit=limit, offset=offset)
    if as_json:
        output.say_json(found)
        return
    if not found.runs:
        listings.note_empty("No runs to list.", everywhere=True, offset=offset)
        return
    rows = [
        [output.short(run.run), output.minute(run.started_at), run.kind, run.state, _outcome(run)]
        for run in found.runs
    ]
    tables.table(["run", "started", "kind", "state", "outcome"], rows)
    listings.note_more(len(rows), limit, offset, lambda at: page(limit=1, offset=at).runs)


def _outcome(run: Run) -> str:
    parts = (
        running.tally(run.counts),
        running.cost(run),
        run.reason,
        run.undone_by and f"undone by {output.short(run.undone_by)}",
    )
    return "; ".join(part for part in parts if part) or ("nothing to do" if run.state == "done" else "")


def _show(id: str, limit: int, offset: int, as_json: bool) -> None:
    page = partial(call, methods.RUN_GET, run=id)
    run = page(limit=limit, offset=offset)
    if as_json:
        output.say_json(run)
        return
    tables.details(
        {
            "run": run.run,
            "kind": run.kind,
            "state": run.state,
            "reason": run.reason,
            "started": f"{output.minute(run.started_at)}, {'on schedule' if run.scheduled else 'on request'}",
            "finished": run.finished_at and output.minute(run.finished_at),
            "counts": running.tally(run.counts),
            "models": ", ".join(run.routes),
            "tokens": f"{run.tokens:,}" if run.tokens else None,
            "undone by": run.undone_by and output.short(run.undone_by),
        }
    )
    if not run.decisions:
        listings.note_empty("No decisions to list.", everywhere=True, offset=offset)
        return
    output.say()
    running.show_decisions(run.decisions)
    listings.note_more(len(run.decisions), limit, offset, lambda at: page(limit=1, offset=at).decisions)
