"""The unit and the agents' files, each against what `memoryd setup` would write now."""

from collections.abc import Callable, Iterator

from memoryd_cli import hosts
from memoryd_cli.doctor.finding import Verdict, fault, note, ok
from memoryd_cli.doctor.patient import Patient
from memoryd_cli.integrations import service
from memoryd_cli.integrations.plan import UnfitFileError
from memoryd_cli.lifecycle import control, managers


def unit_file(patient: Patient) -> Iterator[Verdict]:
    manager, plan = managers.current(), service.plan(patient.home, remove=False)
    if not manager.path().exists():
        yield ok("Not installed, so clients start the daemon themselves.")
    elif plan.foreign:
        yield note(plan.foreign)
    elif plan.changes:
        yield fault(
            f"{manager.path()} was edited, or is of another installation or version.", control.REINSTALL
        )
    elif reason := service.missing_manager():
        yield note(f"Installed, but no {manager.NEEDS} is within reach from here. {reason}")
    elif trouble := manager.trouble():
        yield fault(*trouble)
    else:
        yield ok(f"{manager.path()} is enabled.")


def of_agent(name: str) -> Callable[[Patient], Iterator[Verdict]]:
    return lambda patient: _agent(name, patient)


def _agent(name: str, patient: Patient) -> Iterator[Verdict]:
    agent, fix = hosts.named(name), f"Run `memoryd setup {name}`."
    try:
        is_connected = bool(agent.plan(patient.home, True).changes)
        plan = agent.plan(patient.home, False)
    except UnfitFileError as error:
        yield fault(error.fault, f"Mend the file, then run `memoryd setup {name}`.")
        return
    if not is_connected:
        yield note("Installed, and not connected.", fix) if agent.is_installed() else ok("Not installed.")
        return
    if plan.foreign:
        yield note(plan.foreign, f"If it should use this home, run `memoryd setup {name}`.")
        return
    for change in plan.changes:
        state = "lacks our" if change.is_first else "has an incomplete or outdated version of our"
        yield fault(f"{change.path} {state} {change.what}.", fix)
    if not plan.changes:
        yield ok("Connected.")
        if agent.unchecked:
            yield note(*agent.unchecked)
    yield from map(note, plan.warnings)
