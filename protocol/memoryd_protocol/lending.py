"""An agent's own program, which `memoryd setup AGENT --lend` lets the daemon run as a model."""

from __future__ import annotations

from msgspec import Struct

from memoryd_protocol.events import Route
from memoryd_protocol.routing import Offer

CLAUDE_CODE, CODEX = AGENTS = "claude-code", "codex"


class LentProgram(Struct, frozen=True, kw_only=True):
    """What set-up saw in the user's shell, since a service has neither its `PATH` nor its variables."""

    agent: str
    path: str
    model: str
    # Where the program finds its own files, node and the network. Never a key.
    environment: dict[str, str]
    # Of Codex: the settings that choose its provider, by dotted name.
    provider: dict[str, str | bool] = {}

    @property
    def offer(self) -> Offer:
        return Offer(
            f"program of {self.agent}",
            self.agent,
            Route(provider=self.agent, model=self.model),
            is_program=True,
        )
