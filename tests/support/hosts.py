"""The real Claude Code and Codex, each with a scripted model on loopback and all other traffic switched off."""

import json
import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support.daemon import MEMORYD
from support.dsh import ScriptedModel, as_text, call
from support.terminal import Terminal

_PROGRAMS = Path(__file__).parents[2] / ".hosts-test/node_modules/.bin"


class _Host:
    def __init__(self, model, cwd, program, **env):
        self._program = _PROGRAMS / program
        assert self._program.exists(), f"{program} is not installed. Run `make test-all`."
        self.model, self.cwd = model, cwd
        temporary = Path.home() / "tmp"
        temporary.mkdir(exist_ok=True)
        # Nothing is inherited, so no key, proxy or setting of the developer's reaches the host.
        self._env = {
            "PATH": os.pathsep.join([str(_PROGRAMS), str(Path(shutil.which("node")).parent), os.defpath]),
            "HOME": str(Path.home()),
            "TMPDIR": str(temporary),
            "XDG_RUNTIME_DIR": str(temporary),
            "LANG": "C.UTF-8",
            "MEMORYD_AUTOSTART": "0",
            **env,
        }

    def memoryd(self, *arguments):
        """Only the command is told memoryd's home. The host must learn it from what set-up wrote."""
        return self._run(MEMORYD, *arguments, MEMORYD_HOME=os.environ["MEMORYD_HOME"]).stdout

    def _converse(self, arguments, replies):
        """Returns the last request to the model, as text."""
        self.model.script += replies
        self.last_run = self._run(self._program, *arguments)
        assert not self.model.script
        return as_text(self.model.requests[-1])

    def _open(self, arguments, ready):
        terminal = Terminal([self._program, *arguments], self.cwd, self._env)
        try:
            terminal.wait_for(ready)
        except AssertionError:
            terminal.close()
            raise
        return terminal

    def _run(self, *command, **env):
        done = subprocess.run(
            command, cwd=self.cwd, env=self._env | env, input="", capture_output=True, text=True, timeout=90
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done


class ClaudeCode(_Host):
    def __init__(self, model, cwd):
        self.folder = Path.home() / "claude config"
        self.folder.mkdir()
        super().__init__(
            model,
            cwd,
            "claude",
            CLAUDE_CONFIG_DIR=str(self.folder),
            CLAUDE_CODE_TMPDIR=str(Path.home() / "tmp"),
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="dummy",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
            CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL="1",
            DISABLE_AUTOUPDATER="1",
            DISABLE_ERROR_REPORTING="1",
            DISABLE_TELEMETRY="1",
        )

    def say(self, prompt, *replies, resume=False, options=()):
        return self._converse(["--print", prompt, *(["--continue"] if resume else []), *options], replies)

    def fork(self, prompt, *replies):
        return self.say(prompt, *replies, resume=True, options=["--fork-session"])

    def open(self):
        """The interactive interface, past the questions of a first start."""
        file = self.folder / ".claude.json"
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
            "projects": {self.cwd: {"hasTrustDialogAccepted": True}},
        }
        file.write_text(json.dumps(json.loads(file.read_text()) | answered))
        return self._open(["--permission-mode", "default"], "for shortcuts")

    @staticmethod
    def tool(name, **arguments):
        return call(f"mcp__memoryd__{name}", **arguments)


_CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
model_auto_compact_token_limit = 50000
check_for_update_on_startup = false
web_search = "disabled"

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[analytics]
enabled = false

[feedback]
enabled = false

[otel]
exporter = "none"
metrics_exporter = "none"
trace_exporter = "none"

[features]
api_key_model_discovery = false
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
model_catalog_lookup = false
plugins = false
remote_plugin = false
"""


class Codex(_Host):
    def __init__(self, model, cwd):
        self.folder = Path.home() / "codex home"
        self.folder.mkdir()
        (self.folder / "config.toml").write_text(_CODEX_CONFIG.format(url=model.url))
        super().__init__(model, cwd, "codex", CODEX_HOME=str(self.folder), SCRIPTED_KEY="dummy")

    def say(self, prompt, *replies, resume=False):
        # A person trusts hooks in the terminal interface. This is Codex's switch for automation.
        options = ["--dangerously-bypass-hook-trust", "--strict-config", "--skip-git-repo-check"]
        return self._converse(["exec", *(["resume", "--last"] if resume else []), *options, prompt], replies)

    def fork(self, prompt, *replies):
        id = max(self.folder.glob("sessions/**/*.jsonl")).stem[-36:]
        options = ["--dangerously-bypass-hook-trust", "--skip-git-repo-check"]
        return self._converse(["exec", "fork", *options, id, prompt], replies)

    def open(self):
        """The interactive interface, past the questions of a first start."""
        config, table = self.folder / "config.toml", f"[projects.{json.dumps(self.cwd)}]"
        if table not in config.read_text():
            config.write_text(f'{config.read_text()}\n{table}\ntrust_level = "trusted"\n')
        return self._open(["--dangerously-bypass-hook-trust", "--no-alt-screen"], "scripted")

    @staticmethod
    def tool(name, **arguments):
        return {"namespace": "mcp__memoryd", "name": name, "arguments": json.dumps(arguments)}


class FillsContext(str):
    """A reply after which Codex compacts."""


class ResponsesModel(ScriptedModel):
    """Speaks OpenAI's Responses API."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _ResponsesHandler


class _ResponsesHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if isinstance(reply, str):
            item = {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "output_text", "text": reply}],
            }
        else:
            item = {"type": "function_call", "call_id": f"call{len(self.server.requests)}", **reply}
        tokens = 60_000 if isinstance(reply, FillsContext) else 100
        usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
        events = {
            "response.created": {"response": {"id": "r"}},
            "response.output_item.done": {"item": item},
            "response.completed": {"response": {"id": "r", "usage": usage}},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in events.items():
            self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())

    def log_message(self, *arguments):
        pass


def add_hook(host, event, command):
    """A hook of the user's own, beside memoryd's."""
    file = host.folder / ("hooks.json" if isinstance(host, Codex) else "settings.json")
    settings = json.loads(file.read_text())
    settings["hooks"].setdefault(event, []).append({"hooks": [{"type": "command", "command": command}]})
    file.write_text(json.dumps(settings))
