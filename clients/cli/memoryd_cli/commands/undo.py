from typing import Annotated

from typer import Argument

from memoryd_cli.commands.shared import options, running
from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods

_SPARED_SHOWN = 20


def undo(
    run: Annotated[str, Argument(metavar="RUN", help="An id from `memoryd runs`.")],
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Reverse a run, sparing memories edited since. An import goes with all that was made from it."""
    done = call(methods.RUN_UNDO, run=run, reason=reason)
    lines = [
        f"Undid run {output.short(run)} as run {output.short(done.run)}: "
        f"{running.tally(done.counts) or 'nothing to reverse'}."
    ]
    if any(count for name, count in done.counts.items() if name != "spared"):
        lines.append(f"`memoryd undo {output.short(done.run)}` reverses this.")
    if done.spared:
        ids = ", ".join(map(output.short, done.spared[:_SPARED_SHOWN]))
        more = " and more" if len(done.spared) > _SPARED_SHOWN else ""
        lines.append(f"Spared, because they changed since (see `memoryd history ID`): {ids}{more}")
    output.report(done, "\n".join(lines), as_json)
