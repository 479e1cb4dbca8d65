"""The other machines, as the daemon last saw them. The target is not contacted."""

from collections.abc import Iterator

from memoryd_cli.doctor.finding import Verdict, note, ok
from memoryd_cli.doctor.patient import Patient
from memoryd_cli.terminal import output
from memoryd_cli.terminal.machines import what_waits


def machines(patient: Patient) -> Iterator[Verdict]:
    if not (report := patient.sync):
        return
    for each in report.machines:
        who = "This machine" if each.this else f"Machine {output.short(each.id)} {each.name}".strip()
        when = f"last synced at {output.minute(each.synced_at)}" if each.synced_at else "has not synced yet"
        if waits := what_waits(report, each):
            yield note(f"{who} {when}. Waiting: {waits}.", "Run `memoryd sync` there, and then here.")
        else:
            yield ok(f"{who} {when}.")
