import json
import os
import subprocess
from functools import partial

import pytest

from memoryd_cli.lifecycle import process
from memoryd_protocol.local.home import Home
from support import forked
from support.daemon import MEMORYD


class Command:
    """The real `memoryd`, run in a project folder."""

    def __init__(self, cwd):
        self.cwd = cwd

    def run(self, *arguments, code=0, stdin=b"", cwd=None, **env):
        # Python reads some variables, such as the locale, only as it starts.
        run = partial(subprocess.run, capture_output=True) if env else forked.run
        done = run([MEMORYD, *arguments], input=stdin, cwd=cwd or self.cwd, env=os.environ | env)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        assert "report this bug" not in done.stderr
        return done

    def __call__(self, *arguments, **how):
        return self.run(*arguments, **how).stdout

    def json(self, *arguments, **how):
        return json.loads(self(*arguments, "--json", **how))

    def fails(self, *arguments, code=1, **how):
        """What it said on stderr."""
        done = self.run(*arguments, code=code, **how)
        assert done.stdout == ""
        return done.stderr


@pytest.fixture
def memoryd(folder, monkeypatch):
    for name in ("COLUMNS", "EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    return Command(folder("shop"))


@pytest.fixture
def write(client, memoryd):
    """Stores a memory in the command's project, and returns its id."""
    return lambda text, **fields: client.call("memory.write", **{"cwd": memoryd.cwd} | fields, text=text)[
        "id"
    ]


@pytest.fixture
def home(scratch):
    """For tests in which the command starts the daemon."""
    home = Home(scratch / "home")
    yield home
    if home.run.is_dir():
        process.stop(home)


@pytest.fixture
def script(scratch):
    """`script("name", body)` makes a shell script in a folder of its own, and returns its path."""

    def make(name, body):
        path = scratch / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return make


@pytest.fixture
def manager(script, scratch, monkeypatch, home):
    """`manager(body)` puts a `systemctl` on PATH, and returns a function that lists its calls."""
    calls = scratch / "systemctl-calls"

    def install(body=""):
        path = script("systemctl", f'echo "$*" >> {calls}\n{body}')
        monkeypatch.setenv("PATH", f"{path.parent}:{os.environ['PATH']}")
        calls.write_text("")
        return lambda: [line.removeprefix("--user ") for line in calls.read_text().splitlines()]

    return install
