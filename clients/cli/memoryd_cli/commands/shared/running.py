"""Starting a run, following it to its end, and saying how it went."""

import time
from collections.abc import Mapping

import typer

from memoryd_cli.connection import call
from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.methods import Method, P
from memoryd_protocol.runs import Decision, Run, RunDetail

_FIRST_PAUSE_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 1.0
_DECISIONS_SHOWN = 20
_ENDINGS = {"held": "was held", "failed": "failed", "interrupted": "was interrupted"}


def run_to_end(method: Method[P, Run], /, *, as_json: bool, **fields: object) -> None:
    """For any method whose parameters extend `StartRun`. It fails unless the run ends as done."""
    # Polled rather than awaited, so that no run is too long for the deadline of a call.
    run = follow(call(method, wait=0, **fields).run)
    if as_json:
        output.say_json(run)
    elif run.state == "done":
        report(run)
    require_done(run)


def require_done(run: RunDetail) -> None:
    if run.state != "done":
        id = output.short(run.run)
        why = f": {run.reason.rstrip('.')}" if run.reason else ""
        partial = f" `memoryd runs {id}` shows what it had done." if run.decisions else ""
        raise CommandError(f"Run {id} {_ENDINGS[run.state]}{why}.{partial}")


def follow(id: str) -> RunDetail:
    pause, announced = _FIRST_PAUSE_SECONDS, False
    try:
        while (run := call(methods.RUN_GET, run=id)).state == "running":
            if pause == _LONGEST_PAUSE_SECONDS and not announced:
                output.note(f"Waiting for run {output.short(id)}. Ctrl-C stops the waiting, not the run.")
                announced = True
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
    except KeyboardInterrupt:
        output.note(f"The run goes on. `memoryd runs {output.short(id)}` shows how it ends.")
        raise typer.Exit(130) from None
    return run


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts.items() if count)


def cost(run: Run) -> str:
    """Empty for a run that used no model."""
    parts = (run.tokens and f"{run.tokens:,} tokens", run.routes and f"via {', '.join(run.routes)}")
    return " ".join(part for part in parts if part)


def show_decisions(decisions: list[Decision]) -> None:
    rows = [[output.short(each.id), each.action, with_why(each.excerpt, each.reason)] for each in decisions]
    tables.table(["id", "action", "text (why)"], rows)


def with_why(text: str, why: str | None) -> str:
    return f"{text} ({why})" if why else text


def report(run: RunDetail) -> None:
    id = output.short(run.run)
    output.say(f"Run {id} is done: {tally(run.counts) or 'nothing to do'}.")
    if used := cost(run):
        output.say(f"Model use: {used}.")
    if run.decisions:
        show_decisions(run.decisions[:_DECISIONS_SHOWN])
        rest = f"`memoryd runs {id}` lists the rest. " if len(run.decisions) > _DECISIONS_SHOWN else ""
        output.note(f"{rest}`memoryd undo {id}` reverses it.")
