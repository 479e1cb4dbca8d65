"""The machines that sync, and what waits for each."""

from memoryd_cli.terminal import output, tables
from memoryd_protocol.sync import Machine, SyncStatus

_NAMED_WAITS = 3


def show(report: SyncStatus) -> None:
    output.say(f"Syncing through {report.target}, {'encrypted' if report.encrypted else 'not encrypted'}.")
    rows = [
        [
            output.short(each.id),
            f"{each.name} (this one)".strip() if each.this else each.name,
            output.minute(each.synced_at) if each.synced_at else "never",
            what_waits(report, each) or "nothing",
        ]
        for each in report.machines
    ]
    tables.table(["machine", "name", "last sync", "what waits"], rows, 6)
    if step := report.progress:
        output.say(
            f"Under way: {step.doing}" + (f", {step.done:,} of {step.total:,}." if step.total else ".")
        )


def what_waits(report: SyncStatus, machine: Machine) -> str:
    waits = machine.waiting[:_NAMED_WAITS]
    if more := len(machine.waiting) - len(waits):
        waits.append(f"{more} more files")
    if machine.this and report.unsent:
        waits.append(f"changes to send: {report.unsent:,}")
    if machine.behind_on_erasing:
        waits.append("an erase, whose words stay in its files until it syncs")
    return "; ".join(waits)
