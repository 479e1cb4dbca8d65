"""A hook's whole process, beside a bare start of the same Python."""

import subprocess
import sys
from collections import defaultdict

from benchmarks import corpus
from benchmarks.measure import header, percentile, row, timed
from benchmarks.stores import daemon_with
from memoryd_cli.integrations.entries import Installation, hook_line
from support.hooks import HookHost

ROUNDS = 60
_BUILD = {"tool_name": "Bash", "tool_input": {"command": "make build"}}
TOOL_CALLS = {
    "After a command": ("PostToolUse", _BUILD | {"tool_response": {"stdout": "compiled\n" * 200}}),
    "After a failure": (
        "PostToolUseFailure",
        _BUILD | {"error": "Exit code 2\nerror: cannot find the cache"},
    ),
    "After opening a file": (
        "PostToolUse",
        {"tool_name": "Read", "tool_input": {"file_path": "src/cache.py"}},
    ),
}


def main():
    for size in (0, 100_000):
        with daemon_with(size) as daemon:
            measure(daemon, size)


def repository(path):
    subprocess.run(["git", "init", "-q", path], check=True)
    subprocess.run(
        ["git", "-C", path, "remote", "add", "origin", f"git@example.org:team/{path.name}"], check=True
    )
    return str(path)


def measure(daemon, size):
    installed = ["sh", "-c", hook_line(Installation.this(daemon.home), "claude-code")]
    samples = defaultdict(list)
    # The dearer case: a repository with a remote, once another project has been switched off.
    project, other = (repository(daemon.home.root.parent / name) for name in ("project", "other"))
    daemon.client.call("project.update", cwd=other, off=True)

    def run(name, command, payload=b""):
        seconds, _ = timed(lambda: subprocess.run(command, input=payload, capture_output=True, check=True))
        samples[name].append(seconds)

    for n, question in enumerate(corpus.questions(ROUNDS)):
        host = HookHost("claude-code", project, f"s{n}")
        for event in ("SessionStart", "UserPromptSubmit", "Stop"):
            run("bare", [sys.executable, "-c", "pass"])
            run(event, installed, host.payload(event, prompt=question, last_assistant_message="OK."))
        for name, (event, fields) in TOOL_CALLS.items():
            run("bare", [sys.executable, "-c", "pass"])
            run(name, installed, host.payload(event, **fields))
    daemon.freeze()
    for n in range(11):
        run(
            "Frozen daemon, " + ("later" if n else "first"),
            installed,
            host.payload("UserPromptSubmit", prompt="Hi"),
        )
    bare = percentile(samples.pop("bare"), 50)
    header(f"{size:,} memories", "Median", f"To a bare start of {bare * 1000:.1f} ms")
    for name, seconds in samples.items():
        row(name, f"{percentile(seconds, 50) * 1000:.1f} ms", f"{percentile(seconds, 50) / bare:.1f}×")
