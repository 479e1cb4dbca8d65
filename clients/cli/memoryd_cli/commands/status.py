import msgspec
import typer

from memoryd_cli import autostart, options, output, process, tables
from memoryd_cli.errors import CommandError
from memoryd_client import Client, OfflineError
from memoryd_protocol import __version__, methods
from memoryd_protocol.common import Params
from memoryd_protocol.home import Home
from memoryd_protocol.status import ActorStatus, Status

# As in `systemctl status` and LSB init scripts.
_EXIT_NOT_RUNNING = 3


def status(as_json: options.Json = False) -> None:
    """Show the daemon's state, counts and problems."""
    home = Home()
    try:
        with Client(home.root) as client:
            report = client.request(methods.STATUS, Params())
    except OfflineError as error:
        if pid := process.daemon_pid(home):
            raise CommandError(
                f"The daemon (pid {pid}) does not answer. Unless it is just starting or stopping, "
                f"see {autostart.log_location(home)}, or run `memoryd stop` and `memoryd start`."
            ) from error
        if as_json:
            output.say_json({"running": False, "home": home.root})
        output.note(f"memoryd is not running for {home.root}. Start it with `memoryd start`.")
        raise typer.Exit(_EXIT_NOT_RUNNING) from None
    if as_json:
        output.say_json({"running": True} | msgspec.structs.asdict(report))
    else:
        _show(report)


def _show(report: Status) -> None:
    tables.details(
        {
            "memoryd": f"{report.version}, running (pid {report.pid})",
            "started": output.minute(report.started_at),
            "home": report.home,
            **msgspec.structs.asdict(report.counts),
            "spooled": report.spooled or None,
            "actors": ", ".join(_describe(name, actor) for name, actor in report.actors.items()),
        }
    )
    if not report.enabled:
        output.say("Memory is switched off. `memoryd config set enabled true` switches it on.")
    if report.version != __version__:
        output.say(f"Version {__version__} is installed. `memoryd stop` and `memoryd start` bring it in.")
    for problem in report.problems:
        output.say(f"Problem: {problem}")


def _describe(name: str, actor: ActorStatus) -> str:
    if actor.state == "running" and not actor.restarts:
        return name
    return f"{name} ({actor.state}; restarts: {actor.restarts})"
