from typing import Annotated

import typer

from memoryd_cli.commands.shared import options
from memoryd_cli.terminal import output
from memoryd_protocol.local.home import Home


def doctor(
    call_model: Annotated[
        bool, typer.Option("--call-model", help="Have the daemon make one tiny call to each model in use.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Check the installation, and give the fix for each fault. Changes nothing."""
    # Imported here, since no other command needs it.
    from memoryd_cli.doctor import examine

    findings = examine(Home(), call_model=call_model)
    faults = sum(finding.level == "fault" for finding in findings)
    width = max(len(finding.check) for finding in findings)
    lines = []
    for finding in findings:
        level = "FAULT" if finding.level == "fault" else finding.level
        lines.append(f"{level:5}  {finding.check:{width}}  {output.one_line(finding.text)}")
        if finding.fix:
            lines.append(f"{'':5}  {'':{width}}  Fix: {finding.fix}")
    lines.append(f"\nFaults: {faults}." if faults else "\nNo fault was found.")
    output.report({"healthy": not faults, "findings": findings}, "\n".join(lines), as_json)
    if faults:
        raise typer.Exit(1)
