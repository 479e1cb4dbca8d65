"""What forgetting is going to do."""

from memoryd_cli.commands.shared import running
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.forgetting import Step

MAX_DAYS = 36_500


def show_forecast(days: float, limit: int | None, as_json: bool) -> None:
    forecast = call(methods.FORGET_FORECAST, days=days, limit=limit)
    if as_json:
        output.say_json(forecast)
        return
    span = f"Within {days:g} day{'' if days == 1 else 's'}, if nothing is used" if days else "In a pass now"
    if forecast.steps:
        rows = [
            [
                output.short(step.id),
                output.day(step.at),
                step.action,
                running.with_why(step.excerpt, step.why),
            ]
            for step in forecast.steps
        ]
        tables.table(["id", "date", "action", "text (why)"], rows)
    output.note(f"{span}: {running.tally(forecast.counts) or 'nothing to unpin, archive or delete'}.")
    if len(forecast.steps) < sum(forecast.counts.values()):
        output.note(f"These are the soonest {len(forecast.steps):,}; --limit shows up to 1,000.")
    settings = call(methods.SETTINGS_GET)
    for switch in ("enabled", "forget.enabled"):
        if settings.get(switch) is False:
            output.note(f"Forgetting is switched off until `memoryd config set {switch} true`.")


def next_step(id: str) -> Step | None:
    try:
        steps = call(methods.FORGET_FORECAST, id=id, days=MAX_DAYS, limit=1).steps
    except MemorydError as error:
        # A memory can still be shown when the actor is down.
        if error.type != "unavailable":
            raise
        return None
    return steps[0] if steps else None
