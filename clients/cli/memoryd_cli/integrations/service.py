"""The systemd user service."""

from typing import NamedTuple

from memoryd_cli.errors import CommandError
from memoryd_cli.integrations import service_environment
from memoryd_cli.integrations.entries import Installation
from memoryd_cli.integrations.ledger import Ledger
from memoryd_cli.integrations.plan import Change, Plan, content_of
from memoryd_cli.lifecycle import process, unit
from memoryd_cli.terminal import output
from memoryd_protocol.local.home import Home

REINSTALL = "Run `memoryd service install`."


def missing_manager() -> str | None:
    """Why no user manager is within reach, if none is."""
    try:
        unit.systemctl("show-environment")
    except unit.ManagerError as error:
        return str(error)
    return None


class Trouble(NamedTuple):
    text: str
    fix: str


def trouble() -> Trouble | None:
    """What the manager has against a unit that is installed."""
    if not _manager_says("is-enabled"):
        return Trouble("The service is installed, but not enabled, so it does not start at login.", REINSTALL)
    if _manager_says("is-failed"):
        fix = f"See `{unit.JOURNAL_COMMAND}`, then run `systemctl --user reset-failed memoryd` and `memoryd start`."
        return Trouble("The service is installed, but systemd reports that it failed.", fix)
    return None


def plan(home: Home, remove: bool) -> Plan:
    file = unit.path()
    commands = [(each.python, *process.SERVE_COMMAND[1:]) for each in Installation.this(home).aliases()]
    before, units = content_of(file), [unit.render(home, command).encode() for command in commands]
    after = None if remove else before if before in units else units[0]
    is_foreign = before is not None and not unit.is_installed_for(home)
    return Plan(
        changes=[Change(file, before, after, "systemd unit", before is None)] if before != after else [],
        foreign=f"{file} was not installed for {home.root}." if is_foreign else None,
    )


def install(home: Home, planned: Plan) -> None:
    ledger = Ledger(home)
    ledger.add(planned.changes)
    if not (links := unit.link().parent).exists():
        ledger.note_created([links.resolve()])
    if names := service_environment.save(home):
        output.note(
            f"The service gets {', '.join(names)} from {service_environment.file(home)}, which only you can read."
        )
    try:
        unit.systemctl("daemon-reload")
        unit.systemctl("enable", unit.NAME)
        # A daemon that was started by hand holds the home, and would turn the service away.
        process.stop(home)
        unit.systemctl("restart", unit.NAME)
    except unit.ManagerError as error:
        raise CommandError(
            f"{error}\nSee `{unit.JOURNAL_COMMAND}`. `memoryd service uninstall` removes {unit.path()}"
        ) from error


def uninstall(home: Home, planned: Plan) -> None:
    told = _tell_manager("disable", "--now", unit.NAME)
    # `disable` removes this link, unless there was no manager to ask.
    unit.link().unlink(missing_ok=True)
    service_environment.remove(home)
    Ledger(home).remove(planned.changes)
    if told:
        _tell_manager("daemon-reload")


def _manager_says(question: str) -> bool:
    try:
        unit.systemctl(question, unit.NAME)
    except unit.ManagerError:
        return False
    return True


def _tell_manager(*arguments: str) -> bool:
    try:
        unit.systemctl(*arguments)
    except unit.ManagerError as error:
        output.note(f"{error}\nIf the daemon still runs, `memoryd stop` stops it.")
        return False
    return True
