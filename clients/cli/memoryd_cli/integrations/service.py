"""The user service, under systemd or launchd."""

from collections.abc import Callable

from memoryd_cli.errors import CommandError
from memoryd_cli.integrations import service_environment
from memoryd_cli.integrations.entries import Installation
from memoryd_cli.integrations.ledger import Ledger
from memoryd_cli.integrations.plan import Change, Plan, content_of
from memoryd_cli.lifecycle import control, managers, process, unit
from memoryd_cli.terminal import output
from memoryd_protocol.local.home import Home


def missing_manager() -> str | None:
    """Why no user manager is within reach, if none is."""
    try:
        managers.current().reach()
    except control.ManagerError as error:
        return str(error)
    return None


def plan(home: Home, remove: bool) -> Plan:
    manager = managers.current()
    file = manager.path()
    commands = [(each.python, *process.SERVE_COMMAND[1:]) for each in Installation.this(home).aliases()]
    before, units = content_of(file), [manager.render(home, command).encode() for command in commands]
    after = None if remove else before if before in units else units[0]
    is_foreign = before is not None and not manager.is_installed_for(home)
    return Plan(
        changes=[Change(file, before, after, manager.KIND, before is None)] if before != after else [],
        foreign=f"{file} was not installed for {home.root}." if is_foreign else None,
    )


def install(home: Home, planned: Plan) -> None:
    ledger, manager = Ledger(home), managers.current()
    ledger.add(planned.changes)
    if manager is unit and not (links := unit.link().parent).exists():
        ledger.note_created([links.resolve()])
    if names := service_environment.save(home):
        output.note(
            f"The service gets {', '.join(names)} from {home.service_environment}, which only you can read."
        )
    try:
        manager.load(home)
    except control.ManagerError as error:
        raise CommandError(
            f"{error}\nSee {manager.log_location(home)}. `memoryd service uninstall` removes {manager.path()}"
        ) from error


def uninstall(home: Home, planned: Plan) -> None:
    manager = managers.current()
    told = _tell(manager.unload)
    service_environment.remove(home)
    Ledger(home).remove(planned.changes)
    if told and manager is unit:
        _tell(unit.reread)


def _tell(order: Callable[[], None]) -> bool:
    try:
        order()
    except control.ManagerError as error:
        output.note(f"{error}\nIf the daemon still runs, `memoryd stop` stops it.")
        return False
    return True
