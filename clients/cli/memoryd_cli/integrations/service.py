"""The systemd user service."""

from memoryd_cli import output, process, unit
from memoryd_cli.errors import CommandError
from memoryd_cli.integrations.ledger import Ledger
from memoryd_cli.integrations.plan import Change, Plan, content_of
from memoryd_protocol.home import Home


def missing_manager() -> str | None:
    """Why no user manager is within reach, if none is."""
    try:
        unit.systemctl("show-environment")
    except unit.ManagerError as error:
        return str(error)
    return None


def plan(home: Home, remove: bool) -> Plan:
    file = unit.path()
    before, after = content_of(file), None if remove else unit.render(home).encode()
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
    Ledger(home).remove(planned.changes)
    if told:
        _tell_manager("daemon-reload")


def _tell_manager(*arguments: str) -> bool:
    try:
        unit.systemctl(*arguments)
    except unit.ManagerError as error:
        output.note(f"{error}\nIf the daemon still runs, `memoryd stop` stops it.")
        return False
    return True
