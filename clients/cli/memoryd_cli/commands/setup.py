from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from memoryd_cli import options, output, reading
from memoryd_cli.integrations import agents
from memoryd_cli.integrations.ledger import Ledger
from memoryd_cli.integrations.plan import Plan
from memoryd_protocol.home import Home


class Agent(StrEnum):
    DSH = "dsh"
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"


def setup(
    agent: Annotated[Agent, Argument(metavar="AGENT", help="The agent: dsh, claude-code or codex.")],
    remove: Annotated[bool, Option("--remove", help="Disconnect it. The memories stay.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Connect an agent to memoryd."""
    plan = agents.AGENTS[agent].plan(Home(), remove)
    if not dry_run:
        if plan.foreign:
            reading.confirm(f"{plan.foreign} {'Remove' if remove else 'Replace'} that set-up?", yes)
        ledger = Ledger(Home())
        (ledger.remove if remove else ledger.add)(plan.changes)
    result = {
        "agent": agent.value,
        "changes": [{"path": change.path, "action": change.action} for change in plan.changes],
        "warnings": plan.warnings,
    }
    sentence = _describe(agent, plan, remove, dry_run)
    output.report({"agents": [result], "dry_run": dry_run}, sentence, as_json)
    for warning in plan.warnings:
        output.note(f"Warning: {warning}")


def _describe(agent: Agent, plan: Plan, remove: bool, dry_run: bool) -> str:
    if not plan.changes:
        return f"{agent} is not connected." if remove else f"{agent} is already connected."
    if dry_run:
        return "\n".join(f"Would {change.action} {change.path}" for change in plan.changes)
    done = [f"{change.action.capitalize()}d {change.path}" for change in plan.changes]
    outcome = "is disconnected. The memories stay." if remove else f"is connected. {plan.next_step}"
    return "\n".join([*done, f"{agent} {outcome}"])
