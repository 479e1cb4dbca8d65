"""The real OpenCode, with a `ScriptedModel` on loopback and all other traffic switched off."""

import json
from pathlib import Path

from support.dsh import call
from support.hosts import _Host

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "SHARE")


class OpenCode(_Host):
    def __init__(self, model, cwd):
        self.folder = Path.home() / ".config/opencode"
        self.data = Path.home() / ".local/share/opencode"
        # Or it would install the types of its plugins at every start.
        (self.folder / "node_modules").mkdir(parents=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (self.folder / "package-lock.json").write_text(json.dumps(lock))
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{model.url}/v1", "apiKey": "dummy"},
            "models": {"scripted": {"limit": {"context": 200_000, "output": 8_000}}},
        }
        config = {
            "$schema": "https://opencode.ai/config.json",
            "model": "scripted/scripted",
            "enabled_providers": ["scripted"],
            "provider": {"scripted": provider},
            "snapshot": False,
        }
        (self.folder / "opencode.json").write_text(json.dumps(config))
        super().__init__(
            model,
            cwd,
            "opencode",
            PWD=str(cwd),
            npm_config_offline="true",
            npm_config_registry=model.url,
            **{f"OPENCODE_DISABLE_{each}": "1" for each in _SWITCHED_OFF},
        )

    def say(self, prompt, *replies, resume=False, options=()):
        return self._converse(["run", *(["--continue"] if resume else []), *options, prompt], replies)

    def fork(self, prompt, *replies):
        return self.say(prompt, *replies, resume=True, options=["--fork"])

    def open(self):
        return self._open([], "Ask anything")

    @staticmethod
    def tool(name, **arguments):
        return call(name, **arguments)
