"""The checks of `memoryd doctor`. They only look: none starts the daemon, writes a file or calls a model unasked."""

from collections.abc import Callable, Iterator

from memoryd_cli import hosts
from memoryd_cli.doctor import connections, daemon, files, forks, lending, models, secrets, sync
from memoryd_cli.doctor.finding import Finding, Verdict, fault
from memoryd_cli.doctor.patient import Patient
from memoryd_cli.errors import CommandError
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local.home import Home

Check = Callable[[Patient], Iterator[Verdict]]

_CHECKS: dict[str, Check] = {
    "daemon": daemon.state,
    "versions": daemon.version,
    "sockets": daemon.sockets,
    "permissions": files.permissions,
    "settings": files.settings,
    "database": files.database,
    "secrets": secrets.stored,
    "spool": files.backlog,
    "project": forks.unlinked,
    "sync": sync.machines,
    "model": models.route,
    "lending": lending.programs,
    "service": connections.unit_file,
    **{name: connections.of_agent(name) for name in hosts.NAMES},
}


def examine(home: Home, *, call_model: bool = False) -> list[Finding]:
    # First, since a call that gets through ends a pause, which the daemon would report.
    calls = list(_run(models.call, Patient(home))) if call_model else []
    patient = Patient(home)
    findings = [
        Finding(name, *verdict) for name, check in _CHECKS.items() for verdict in _run(check, patient)
    ]
    findings += [Finding("model call", *verdict) for verdict in calls]
    return findings + [Finding("daemon", *verdict) for verdict in daemon.own_report(patient, findings)]


def _run(check: Check, patient: Patient) -> Iterator[Verdict]:
    """A check that cannot be made is a finding, and the others go on."""
    try:
        yield from check(patient)
    except OSError as error:
        yield fault(f"It cannot be checked: {error}.", "Check that path and its permissions.")
    except (CommandError, MemorydError) as error:
        yield fault(f"It cannot be checked: {error}", "Mend that, and run `memoryd doctor` again.")
    except ImportError as error:
        yield fault(f"The installation is incomplete: {error}.", "Install the package dsh-memoryd again.")
