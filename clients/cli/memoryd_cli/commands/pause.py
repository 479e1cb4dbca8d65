import re
from datetime import UTC, datetime
from typing import Annotated

import typer

from memoryd_cli.commands.shared import options
from memoryd_cli.terminal import output
from memoryd_protocol.local import switch
from memoryd_protocol.local.home import Home

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400}


def pause(
    length: Annotated[
        str | None,
        typer.Option("--for", metavar="TIME", help="Such as 30m, 1h30m or 2d. By default, until `resume`."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Record nothing and inject nothing, in every agent and project."""
    end = switch.pause(Home(), None if length is None else _seconds(length))
    output.report({"paused": True, "until": _until(end)}, _sentence(end), as_json)


def resume(as_json: options.Json = False) -> None:
    """End a pause."""
    if was_paused := switch.pause_end(Home()) is not None:
        switch.pause(Home(), 0)
    sentence = "The pause is over. What was said in it stays out." if was_paused else "Memory was not paused."
    output.report({"paused": False, "until": None}, sentence, as_json)


def notice(home: Home) -> str | None:
    return None if (end := switch.pause_end(home)) is None else _sentence(end)


def _sentence(end: int) -> str:
    until = f" until {output.minute(when)}" if (when := _until(end)) else ""
    return f"Memory is paused{until}: nothing is recorded or injected. `memoryd resume` ends the pause."


def _until(end: int) -> datetime | None:
    return None if end == switch.UNTIL_RESUMED else datetime.fromtimestamp(end / 1_000, UTC)


def _seconds(length: str) -> int:
    if re.fullmatch(r"(\d{1,5}[smhd]){1,4}", length) and (
        seconds := sum(int(count) * _UNIT_SECONDS[unit] for count, unit in re.findall(r"(\d+)(.)", length))
    ):
        return seconds
    raise typer.BadParameter("give a time such as 90s, 30m, 1h30m or 2d", param_hint="--for")
