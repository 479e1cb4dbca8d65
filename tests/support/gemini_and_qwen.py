"""The real Gemini CLI and Qwen Code, each with a scripted model on loopback and all other traffic switched off."""

import json
import os
from http.server import BaseHTTPRequestHandler
from pathlib import Path

from support.dsh import ScriptedModel, call
from support.hosts import _Host

# Qwen Code needs Node 22.
_NODE = Path(__file__).parents[2] / ".dsh-test/node/bin"
_QUIET = {
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    # Or they may fetch it.
    "tools": {"useRipgrep": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class _Program(_Host):
    def __init__(self, model, cwd, program, settings, **env):
        self.folder.mkdir(parents=True)
        (self.folder / "settings.json").write_text(json.dumps(_QUIET | settings, indent=2))
        super().__init__(model, cwd, program, **env)
        self._env["PATH"] = f"{_NODE}{os.pathsep}{self._env['PATH']}"

    def say(self, prompt, *replies, resume=False, options=()):
        return self._converse(["--prompt", prompt, *(self._RESUME if resume else ()), *options], replies)


class Gemini(_Program):
    _RESUME = ("--resume", "latest")

    def __init__(self, model, cwd):
        self.folder = Path.home() / "gemini home/.gemini"
        super().__init__(
            model,
            cwd,
            "gemini",
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "model": {"name": "gemini-2.5-flash"},
            },
            GEMINI_CLI_HOME=str(self.folder.parent),
            GEMINI_CLI_TRUST_WORKSPACE="true",
            GEMINI_CLI_NO_RELAUNCH="true",
            GEMINI_API_KEY="dummy",
            GOOGLE_GEMINI_BASE_URL=model.url,
        )

    def open(self):
        return self._open([], "Type your message")

    @staticmethod
    def tool(name, **arguments):
        return call(f"mcp_memoryd_{name}", **arguments)


class Qwen(_Program):
    _RESUME = ("--continue",)

    def __init__(self, model, cwd):
        self.folder = Path.home() / "qwen home"
        super().__init__(
            model,
            cwd,
            "qwen",
            {
                # With the version of its format, it does not rewrite the file.
                "$version": 4,
                "security": {"auth": {"selectedType": "anthropic"}},
                # Its own memory would take replies from the script.
                "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False},
                "ui": {"enableFollowupSuggestions": False},
            },
            QWEN_HOME=str(self.folder),
            QWEN_CODE_DISABLE_PRECONNECT="1",
            QWEN_CODE_NO_RELAUNCH="true",
            ANTHROPIC_BASE_URL=model.url,
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_MODEL="scripted",
        )

    def open(self):
        return self._open([], "Type your message")

    @staticmethod
    def tool(name, **arguments):
        return call(f"mcp__memoryd__{name}", **arguments)


class GeminiModel(ScriptedModel):
    """Speaks Google's API."""

    def __init__(self):
        super().__init__()
        self.RequestHandlerClass = _GeminiHandler


class _GeminiHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if isinstance(reply, str):
            part = {"text": reply}
        else:
            part = {"functionCall": {"name": reply["name"], "args": reply["input"]}}
        body = json.dumps(
            {
                "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
                "usageMetadata": {"promptTokenCount": self.server.input_tokens, "candidatesTokenCount": 10},
            }
        )
        is_streamed = "alt=sse" in self.path
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if is_streamed else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\n" if is_streamed else body).encode())

    def log_message(self, *arguments):
        pass
