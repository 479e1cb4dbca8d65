"""The real DeepSeek Harness, with a scripted model on loopback and its data sharing switched off."""

import contextlib
import json
import os
import sys
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from deepseek_harness import DeepSeekHarness

PLUGIN = Path(__file__).parents[2] / "clients" / "dsh" / "index.js"
DSH = Path(sys.executable).with_name("dsh")
SHARING_ROWS = [
    "session-log-deepseek",
    "plugin-package-inventory-deepseek",
    "session-telemetry-otel",
    "web-search-deepseek",
    "web-deepseek-api",
    "web-fetch-http",
    "tool-web",
    "llm-deepseek-account",
]


def call(name, /, **arguments):
    """A reply of the model that calls a tool."""
    return {"name": name, "input": arguments}


class CutOff(str):
    """A reply of the model that ends at the token limit."""


def as_text(value):
    return json.dumps(value, ensure_ascii=False)


class ScriptedModel(ThreadingHTTPServer):
    """Answers from `script` (a text, a `call`, an HTTP status or a function of the request), then with "ok"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.requests = []
        self.input_tokens = 100
        # Requests with no tools: titles, compactions and lent jobs.
        self.side_requests = []
        self.side_reply = lambda request: "A summary of the conversation."
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def reply_to(self, request):
        if not request.get("tools"):
            self.side_requests.append(request)
            return self.side_reply(request)
        self.requests.append(request)
        reply = self.script.popleft() if self.script else "ok"
        return reply(request) if callable(reply) else reply

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        reply = self.server.reply_to(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        with contextlib.suppress(ConnectionError):
            if isinstance(reply, int):
                self.send_error(reply)
            elif self.path.endswith("/chat/completions"):
                self._stream_to_older_dsh(reply)
            else:
                self._stream(reply)

    def _stream(self, reply):
        if isinstance(reply, str):
            block, delta, stop = (
                {"type": "text", "text": ""},
                {"type": "text_delta", "text": reply},
                "max_tokens" if isinstance(reply, CutOff) else "end_turn",
            )
        else:
            block = {
                "type": "tool_use",
                "id": f"call{len(self.server.requests)}",
                "name": reply["name"],
                "input": {},
            }
            delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(reply["input"])}, "tool_use"
        usage = {"input_tokens": self.server.input_tokens, "output_tokens": 10}
        events = {
            "message_start": {"message": {"id": "m", "role": "assistant", "content": [], "usage": usage}},
            "content_block_start": {"index": 0, "content_block": block},
            "content_block_delta": {"index": 0, "delta": delta},
            "content_block_stop": {"index": 0},
            "message_delta": {"delta": {"stop_reason": stop}, "usage": usage},
            "message_stop": {},
        }
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for name, data in events.items():
            self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n".encode())

    def _stream_to_older_dsh(self, text):
        choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        chunk = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *arguments):
        pass


def headless_environment(model):
    return os.environ | {
        "DEEPSEEK_BASE_URL": model.url,
        "DEEPSEEK_API_KEY": "dummy",
        "DSH_AGENTS_HOME": f"{os.environ['DSH_HOME']}-agents",
        "DSH_TELEMETRY_DISABLED": "1",
    }


def harness(model, cwd, *, plugin=True, extra=None, rows=(), api_key="dummy", **env):
    """`extra` is the body of a second plugin's `apply(ctx)`, for what the SDK cannot ask of dsh."""
    home = Path(os.environ["DSH_HOME"])
    home.mkdir(exist_ok=True)
    rows = [*({"id": row, "disabled": True} for row in SHARING_ROWS), *rows]
    if plugin:
        config = {"command": [sys.executable, "-m", "memoryd_cli"]}
        rows.append({"insert": [{"id": "memoryd", "name": str(PLUGIN), "config": config}]})
    if extra:
        source = f'export const inject = ["systemPrompt", "tools"]; export function apply(ctx) {{ {extra} }}'
        (home / "extra.mjs").write_text(source)
        rows.append({"insert": [{"id": "extra", "name": str(home / "extra.mjs")}]})
    (home / "test.patch.yml").write_text(json.dumps(rows))
    return DeepSeekHarness(
        dsh_home=str(home),
        cwd=cwd,
        model="deepseek-flash",
        patches=(str(home / "test.patch.yml"),),
        base_url=model.url,
        api_key=api_key,
        env={"DSH_AGENTS_HOME": str(home / "agents"), "DSH_TELEMETRY_DISABLED": "1", **env},
        initialize_timeout_seconds=90,
        shutdown_timeout_seconds=10,
    )
