"""The wheel, built through the sdist, works outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from memoryd_cli.lifecycle import process
from memoryd_protocol.local.home import Home
from support.dsh import DSH, SHARING_ROWS, as_text, headless_environment

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).parents[1]
# Taken before HOME becomes a scratch folder: pip needs the user's configuration to fetch the build backend.
USERS_ENVIRONMENT = dict(os.environ)


def run(*command, **how):
    done = subprocess.run(command, capture_output=True, text=True, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def wheel(scratch):
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", CHECKOUT, env=USERS_ENVIRONMENT)
    return next((scratch / "dist").glob("*.whl"))


@pytest.fixture
def installed(wheel, scratch):
    """The `bin` folder of a new environment that holds the wheel."""
    root = scratch / "my venv"
    venv.create(root, symlinks=True)
    pip = (sys.executable, "-m", "pip", "--python", root / "bin/python")
    run(*pip, "install", "--no-index", "--no-deps", "--no-compile", wheel)
    # Lends the dependencies. Python reads no .pth file in a folder added so, which keeps the checkout out.
    (next(root.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    yield root / "bin"
    process.stop(Home(scratch / "home"))


def test_the_installed_wheel_works(wheel, installed, scratch, folder, monkeypatch):
    assert {"memoryd_client/py.typed", "memoryd_protocol/py.typed"} <= set(zipfile.ZipFile(wheel).namelist())
    monkeypatch.chdir(folder("shop"))
    monkeypatch.delenv("MEMORYD_AUTOSTART")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert str(CHECKOUT / "daemon") not in run(installed / "python", "-c", "import sys; print(sys.path)")

    memoryd = installed / "memoryd"
    id = json.loads(run(memoryd, "remember", "发版前先清理缓存", "--json"))["id"]
    assert id[:8] in run(memoryd, "recall", "缓存")
    assert run(memoryd, "stop").startswith("Stopped")

    run(memoryd, "setup", "dsh")
    plugin = next(installed.parent.glob("lib/*/site-packages/memoryd_cli/assets/clients/dsh"))
    assert set(os.listdir(plugin)) == set(os.listdir(CHECKOUT / "clients/dsh"))
    for name in ("opencode", "panel"):
        assert set(os.listdir(plugin.with_name(name))) == set(os.listdir(CHECKOUT / "clients" / name))
    assert (plugin / "index.js").as_uri() in (scratch / "dsh/memoryd-loader.mjs").read_text()
    assert f"{installed}/python" in (scratch / "dsh/cordis.patch.yml").read_text()

    (installed / "systemctl").symlink_to(shutil.which("true"))
    monkeypatch.setenv("PATH", str(installed))
    run(memoryd, "service", "install")
    unit = (scratch / "user/.config/systemd/user/memoryd.service").read_text()
    assert f'ExecStart="{installed}/python" ' in unit


def test_the_readmes_commands_carry_a_request_to_the_next_conversation(installed, scratch, folder, model):
    lines = re.findall(r"^(?:memoryd setup|dsh )[^#\n]*", (CHECKOUT / "README.md").read_text(), re.MULTILINE)
    setup, telling, asking = lines[:3]
    assert "记住以后都用 pnpm" in telling
    assert "pnpm" not in asking
    (scratch / "dsh").mkdir()
    rows = "".join(f"- {{id: {row}, disabled: true}}\n" for row in SHARING_ROWS)
    (scratch / "dsh/cordis.patch.yml").write_text(rows)
    (installed / "dsh").symlink_to(DSH)
    env = headless_environment(model) | {"PATH": f"{installed}:{os.defpath}"}
    for name in ("MEMORYD_AUTOSTART", "PYTHONPATH"):
        env.pop(name, None)

    def shell(line, project="shop"):
        run("bash", "-c", line, cwd=folder(project), env=env, input="")

    shell(f"{setup} --yes --no-service")
    assert f"{installed}/python" in (scratch / "dsh/cordis.patch.yml").read_text()
    shell(telling)
    shell(asking)
    shell(asking, "other")
    # The model only ever says "ok", so no tool has stored it.
    _, second, elsewhere = model.requests
    assert "以后都用 pnpm" in as_text(second)
    # Or dsh's own history might have carried it.
    assert "assistant" not in {message["role"] for message in second["messages"]}
    assert "以后都用 pnpm" not in as_text(elsewhere)
