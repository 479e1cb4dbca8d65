"""Plans in words and as JSON, by the name of the agent or of the service."""

from collections.abc import Iterator, Mapping

from memoryd_cli.integrations.plan import Plan

SERVICE = "service"


def intended(plans: Mapping[str, Plan]) -> Iterator[str]:
    for name, plan in plans.items():
        for change in plan.changes:
            yield f"Would {change.action} {change.path} ({name}: {change.what})"
        if plan.foreign:
            yield plan.foreign


def done(name: str, plan: Plan, remove: bool) -> Iterator[str]:
    yield from (f"{change.action.capitalize()}d {change.path}" for change in plan.changes)
    if name == SERVICE:
        if plan.changes:
            yield "The service is removed." if remove else "memoryd is running, and starts at every login."
    elif remove:
        yield f"{name} is disconnected." if plan.changes else f"{name} is not connected."
    else:
        yield f"{name} is connected. {plan.next_step}" if plan.changes else f"{name} is already connected."


def as_json(plans: Mapping[str, Plan]) -> dict[str, object]:
    agents = [{"agent": name} | _fields(plan) for name, plan in plans.items() if name != SERVICE]
    return {"agents": agents, "service": _fields(plans[SERVICE]) if SERVICE in plans else None}


def _fields(plan: Plan) -> dict[str, object]:
    return {
        "changes": [{"path": change.path, "action": change.action} for change in plan.changes],
        "foreign": plan.foreign,
        "warnings": plan.warnings,
        "next_step": plan.next_step if plan.changes else "",
    }
