"""A turn's steps as the text of one message, so that they are searched, masked, exported and erased like the rest."""

from __future__ import annotations

import re
from collections.abc import Sequence

from msgspec.structs import replace

from memoryd.rules.text.containers import one_line
from memoryd_protocol.events import Step

ROLE = "steps"
MOST_STEPS = 60
_SAID_CHARS, _COMMAND_CHARS, ERROR_CHARS = 200, 300, 300
_STEP = re.compile(r"(\S+)(?: \$ (.*)| (.*))?")
_SAID, _FAILED = "# ", "  failed:"


def as_text(steps: Sequence[Step]) -> str:
    """Mask them first, since cutting could leave a secret that is too short to be known."""
    lines = []
    for step in _most_telling(steps):
        tool = re.sub(r"[\s#]", "_", step.tool)
        target = f"$ {step.command}" if step.command.strip() else step.file.removeprefix("$ ")
        lines += [_SAID + one_line(step.said, _SAID_CHARS)] * bool(step.said.strip())
        lines.append(f"{tool} {one_line(target, _COMMAND_CHARS)}".rstrip())
        lines += [f"{_FAILED} {one_line(step.error, ERROR_CHARS)}".rstrip()] * step.failed
    return "\n".join(lines)


def from_text(text: str) -> list[Step]:
    steps, said = list[Step](), ""
    for line in text.split("\n"):
        if line.startswith(_SAID):
            said = line.removeprefix(_SAID)
        elif line.startswith(_FAILED) and steps:
            steps[-1] = replace(steps[-1], failed=True, error=line.removeprefix(_FAILED).strip())
        elif step := _STEP.fullmatch(line):
            steps.append(Step(step[1], said, command=step[2] or "", file=step[3] or ""))
            said = ""
    return steps


def edited(steps: Sequence[Step]) -> list[str]:
    changes = (step for step in steps if re.search(r"(?i)edit|write|patch|replace|create", step.tool))
    return list(dict.fromkeys(step.file for step in changes if step.file and not step.failed))


def _most_telling(steps: Sequence[Step]) -> list[Step]:
    """Failures, then other commands, then edits; of each the latest."""
    ranked = sorted(
        range(len(steps)),
        key=lambda n: (steps[n].failed, bool(steps[n].command), bool(edited([steps[n]])), n),
    )
    return [steps[n] for n in sorted(ranked[-MOST_STEPS:])]
