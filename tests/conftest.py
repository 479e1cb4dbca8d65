import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from memoryd_protocol.local.home import Home
from support.daemon import INSTALLED, Daemon
from support.soak import LONG

# It has no quick form: a live process's memory takes minutes to level off.
collect_ignore = [] if LONG else ["faults/test_endurance.py"]

# Or each of a thousand processes would compile the whole project again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Variables that would lead a test to the user's own files, agents or systemd manager.
AMBIENT = (
    *("MEMORYD_", "DSH_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_", "GEMINI_CLI_HOME", "QWEN_"),
    *("XDG_", "LC_", "DBUS_", "NOTIFY_SOCKET", "WATCHDOG_"),
)


@pytest.fixture(autouse=True)
def scratch(monkeypatch):
    """Every test gets homes of its own. The path is short because a socket's may not exceed 107 bytes."""
    root = Path(tempfile.mkdtemp(prefix="md-")).resolve()
    for name in list(os.environ):
        if name.startswith(AMBIENT):
            monkeypatch.delenv(name)
    (root / "user").mkdir()
    monkeypatch.setenv("HOME", str(root / "user"))
    monkeypatch.setenv("MEMORYD_HOME", str(root / "home"))
    monkeypatch.setenv("DSH_HOME", str(root / "dsh"))
    monkeypatch.setenv("MEMORYD_AUTOSTART", "0")
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("TZ", "UTC")
    if sys.platform == "darwin":
        # No variable hides the user's own launchd, so another manager is put before it.
        (root / "systemctl").symlink_to("/usr/bin/false")
        monkeypatch.setenv("PATH", f"{root}:{os.environ['PATH']}")
    yield root
    shutil.rmtree(root, ignore_errors=True)


@pytest.fixture
def stopped_daemon(scratch, request):
    # Where the process itself is under test, it starts as a user's does.
    is_under_test = INSTALLED or request.path.parent.name in ("faults", "service")
    daemon = Daemon(scratch / "home", forked=not is_under_test)
    yield daemon
    daemon.close()


@pytest.fixture
def daemon(stopped_daemon):
    return stopped_daemon.start()


@pytest.fixture
def client(daemon):
    return daemon.client


@pytest.fixture
def store(scratch):
    """For a case that is about SQL alone."""
    from support.store import Store

    store = Store(Home(scratch / "home"))
    yield store
    store.db.close()


@pytest.fixture
def asleep(monkeypatch):
    """`await asleep(client)` returns when the background work of a `running_daemon` has nothing left to do."""
    from support.in_process import watch_schedules

    return watch_schedules(monkeypatch)


@pytest.fixture
def folder(scratch):
    """`folder("a/api")` makes that directory and returns its path as a string."""

    def make(name):
        path = scratch / "work" / name
        path.mkdir(parents=True, exist_ok=True)
        return str(path)

    return make


@pytest.fixture
def git():
    def run(cwd, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        subprocess.run(["git", *identity, *arguments], cwd=cwd, check=True, capture_output=True)

    return run


@pytest.fixture
def model():
    from support.dsh import ScriptedModel

    model = ScriptedModel()
    yield model
    model.close()


@pytest.fixture
def endpoint():
    from support.endpoint import ScriptedEndpoint

    endpoint = ScriptedEndpoint()
    yield endpoint
    endpoint.close()


@pytest.fixture
def refiner(client, endpoint):
    """The daemon refines on request, with this as its model."""
    from support.refining import Refiner

    endpoint.default = Refiner()
    client.set_settings(endpoint.settings() | {"summary.mode": "rules"})
    return endpoint.default
