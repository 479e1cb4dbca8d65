import os

import msgspec
import typer

from memoryd_cli.commands import pause
from memoryd_cli.commands.shared import options
from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart, process
from memoryd_cli.terminal import machines, output, tables
from memoryd_client import Client, OfflineError
from memoryd_protocol import __version__, methods
from memoryd_protocol.clock import Clock
from memoryd_protocol.common import Params
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import obstacles, spool
from memoryd_protocol.local.home import Home
from memoryd_protocol.methods import Method, R
from memoryd_protocol.status import ActorStatus, Status

# As in `systemctl status` and LSB init scripts.
_EXIT_NOT_RUNNING = 3


def status(as_json: options.Json = False) -> None:
    """Show the daemon's state, counts and problems."""
    home = Home()
    paused = pause.notice(home)
    if paused and not as_json:
        output.say(paused)
    try:
        with Client(home.root) as client:
            report = client.request(methods.STATUS, Params(cwd=_directory()))
            clock = _answer(client, methods.CLOCK_GET)
            syncing = _answer(client, methods.SYNC_STATUS)
    except OfflineError as error:
        if pid := process.daemon_pid(home):
            raise CommandError(
                f"The daemon (pid {pid}) does not answer. Unless it is just starting or stopping, "
                f"see {autostart.log_location(home)}, or run `memoryd stop` and `memoryd start`."
            ) from error
        if as_json:
            output.say_json({"running": False, "home": home.root, "paused": bool(paused)})
        obstacle = obstacles.too_long(home)
        advice = f"It cannot start: {obstacle}." if obstacle else "Start it with `memoryd start`."
        output.note(f"memoryd is not running for {home.root}. {advice}")
        if spool.is_full(home):
            output.note(f"New events are refused: {spool.FULL}.")
        raise typer.Exit(_EXIT_NOT_RUNNING) from None
    if as_json:
        output.say_json(
            {"running": True}
            | msgspec.structs.asdict(report)
            | {"clock": clock, "sync": syncing, "paused": bool(paused)}
        )
    else:
        _show(report, clock)
        if syncing and syncing.target:
            output.say()
            machines.show(syncing)


def _directory() -> str | None:
    """Lets the daemon check this project's settings file. The status is of use without it too."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return None


def _answer(client: Client, method: Method[Params, R]) -> R | None:
    try:
        return client.request(method, Params())
    except MemorydError:
        # The status matters most when an actor is down.
        return None


def _show(report: Status, clock: Clock | None) -> None:
    tables.details(
        {
            "memoryd": f"{report.version}, running (pid {report.pid})",
            "started": output.minute(report.started_at),
            "home": report.home,
            "clock": _describe_clock(clock) if clock else "unknown",
            **msgspec.structs.asdict(report.counts),
            "spooled": report.spooled or None,
            "actors": ", ".join(_describe(name, actor) for name, actor in report.actors.items()),
        }
    )
    if not report.enabled:
        output.say("Memory is switched off. `memoryd config set enabled true` switches it on.")
    if report.version != __version__:
        output.say(f"Version {__version__} is installed. `memoryd stop` and `memoryd start` bring it in.")
    for note in report.notes:
        output.say(f"Note: {note}")
    for problem in report.problems:
        output.say(f"Problem: {problem}")


def _describe_clock(clock: Clock) -> str:
    source = "the network" if clock.source == "network" else "the local clock"
    trust = "trusted" if clock.trusted else "not trusted" + (f": {clock.doubt}" if clock.doubt else "")
    return f"{output.minute(clock.now)}, from {source}; this machine's clock is {trust}"


def _describe(name: str, actor: ActorStatus) -> str:
    if actor.state == "running" and not actor.restarts:
        return name
    return f"{name} ({actor.state}; restarts: {actor.restarts})"
