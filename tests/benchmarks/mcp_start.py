"""From the start of `memoryd mcp` to its list of tools, beside a bare start of the same Python."""

import json
import os
import subprocess
import sys
import time

from benchmarks.measure import header, percentile, row, timed
from benchmarks.stores import daemon_with
from memoryd_cli.integrations import entries

ROUNDS = 20
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "claude-code"}}


def main():
    header("Daemon", "Median", "Slowest", "To a bare start")
    with daemon_with(0) as daemon:
        measure("Running", daemon.home)
        daemon.freeze()
        measure("Frozen", daemon.home)
        daemon.kill()
        measure("Down", daemon.home)


def measure(name, home):
    listed, bare = [], []
    for _ in range(ROUNDS):
        bare.append(timed(lambda: subprocess.run([sys.executable, "-c", "pass"], check=True))[0])
        listed.append(seconds_to_tools(entries.server(entries.Installation.this(home), None)))
    median = percentile(listed, 50)
    row(
        name,
        f"{median * 1000:.0f} ms",
        f"{max(listed) * 1000:.0f} ms",
        f"{median / percentile(bare, 50):.1f}×",
    )


def seconds_to_tools(entry):
    began, environment = time.perf_counter(), os.environ | {"MEMORYD_AUTOSTART": "0"} | entry["env"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([entry["command"], *entry["args"]], env=environment, text=True, **pipes) as server:
        for method, params in (("initialize", HELLO), ("tools/list", {})):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
        assert result["tools"]
        return time.perf_counter() - began
