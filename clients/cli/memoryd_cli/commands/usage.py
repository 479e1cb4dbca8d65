from typing import Annotated

from typer import Option

from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.models import Usage, UsageRow


def usage(
    days: Annotated[
        int | None, Option("--days", metavar="N", help="Look back this far, not 30 days.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Show the tokens spent on models, and what memory adds to prompts."""
    found = call(methods.USAGE_GET, days=days)
    if as_json:
        output.say_json(found)
        return
    output.say(_against_cap(found))
    if found.calls:
        output.say()
        rows = [
            [row.day, row.job, *_amounts([row]), "/".join(filter(None, (row.provider, row.model)))]
            for row in found.calls
        ]
        total = [["total", "", *_amounts(found.calls), ""]] if len(rows) > 1 else []
        tables.table(["day", "job", "calls", "tokens in", "tokens out", "model"], rows + total)
    else:
        output.note("No model calls to list.")
    if found.prompts:
        output.say("\nAdded to prompts (estimated, each text counted once; not under the cap):")
        rows = [[row.day, row.job, f"{row.calls:,}", f"{row.input_tokens:,}"] for row in found.prompts]
        tables.table(["day", "part", "times", "tokens"], rows)


def _against_cap(found: Usage) -> str:
    line = f"Today: {found.today:,} of {found.daily_tokens:,} tokens."
    if found.today < found.daily_tokens:
        return line
    return f"{line} The cap allows no more calls; `memoryd config set model.daily_tokens N` raises it."


def _amounts(rows: list[UsageRow]) -> list[str]:
    columns = zip(*((row.calls, row.input_tokens, row.output_tokens) for row in rows), strict=True)
    return [f"{sum(column):,}" for column in columns]
