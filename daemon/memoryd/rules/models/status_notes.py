"""What `status` says is off or waiting, though nothing is wrong."""

from __future__ import annotations

from memoryd.messages.models import Reach
from memoryd_protocol.settings import Settings

_NO_MODEL = (
    "No model is available, so summaries are made by rules and other model work is off. "
    "A running dsh lends its own; or run `memoryd setup claude-code --lend` (or codex); "
    "or set model.base_url and model.name."
)


def of(settings: Settings, reach: Reach) -> list[str]:
    notes = {
        f"The chosen model, {', '.join(reach.unavailable)}, is not available, so its summaries are made by rules "
        "and its other work waits. Choose one that `memoryd models` lists, or none.": reach.unavailable,
        _NO_MODEL: not (reach.everyone or reach.agents or reach.unavailable),
        f"Scheduled model work is waiting: {reach.held}.": reach.held,
        "Summaries are off (summary.mode).": settings.summary.mode == "off",
        "Forgetting is off (forget.enabled).": not settings.forget.enabled,
    }
    return [note for note, holds in notes.items() if holds]
