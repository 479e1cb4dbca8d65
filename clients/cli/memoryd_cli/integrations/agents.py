"""The agents that memoryd can connect."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memoryd_cli.integrations import claude_code, codex, dsh
from memoryd_cli.integrations.plan import Plan
from memoryd_protocol.local.home import Home


class Agent(NamedTuple):
    program: str
    folder: Callable[[], Path]
    # Given the home, and whether to disconnect.
    plan: Callable[[Home, bool], Plan]
    # Adds leave to use the tools unasked to a plan that connects it.
    allow: Callable[[Plan], Plan] = lambda plan: plan

    def is_installed(self) -> bool:
        """One that runs through npx or inside an editor has only its folder."""
        return self.folder().is_dir() or shutil.which(self.program) is not None


AGENTS = {
    "dsh": Agent("dsh", dsh.folder, dsh.plan),
    claude_code.NAME: Agent("claude", claude_code.folder, claude_code.plan, claude_code.allow),
    codex.NAME: Agent("codex", codex.folder, codex.plan, codex.allow),
}
