"""The real GitHub Copilot CLI in its offline mode, with a `ScriptedModel` on loopback."""

import json
from pathlib import Path

from support.dsh import call
from support.hosts import _PROGRAMS, _Host


class Copilot(_Host):
    def __init__(self, model, cwd):
        self.folder = Path.home() / "copilot home"
        self.folder.mkdir()
        super().__init__(
            model,
            cwd,
            "copilot",
            COPILOT_HOME=str(self.folder),
            # It unpacks itself there, which takes seconds.
            COPILOT_CACHE_HOME=str(_PROGRAMS.parent / ".cache/copilot"),
            # No login, telemetry, update or server of GitHub's.
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_TYPE="anthropic",
            COPILOT_PROVIDER_BASE_URL=model.url,
            COPILOT_PROVIDER_API_KEY="dummy",
            COPILOT_MODEL="scripted",
        )

    def say(self, prompt, *replies, resume=False, options=()):
        return self._converse(["--prompt", prompt, *(["--continue"] if resume else []), *options], replies)

    def open(self):
        """The interactive interface, past the question of trust."""
        (self.folder / "config.json").write_text(json.dumps({"trustedFolders": [self.cwd]}))
        return self._open([], "commands")

    @staticmethod
    def tool(name, **arguments):
        return call(f"memoryd-{name}", **arguments)
