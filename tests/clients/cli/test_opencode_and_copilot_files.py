"""What set-up writes for OpenCode and Copilot, without the programs."""

import json
import subprocess
from pathlib import Path

import pytest

from support.daemon import MEMORYD


def memoryd(*arguments, **options):
    return subprocess.run([MEMORYD, *arguments], capture_output=True, text=True, **options)


@pytest.mark.slow
def test_a_plugin_of_the_users_own_under_our_name_stays():
    own = Path.home() / ".config/opencode/plugins/memoryd.js"
    own.parent.mkdir(parents=True)
    own.write_text("export const Mine = () => ({});\n")
    assert "a plugin of your own" in memoryd("setup", "opencode", "--yes").stderr
    assert memoryd("setup", "opencode", "--remove", "--yes").returncode == 0
    assert own.read_text() == "export const Mine = () => ({});\n"


@pytest.mark.slow
def test_doctor_sees_both_and_a_loader_that_was_edited(daemon):
    def findings(agent):
        return [line for line in memoryd("doctor").stdout.splitlines() if agent in line]

    for agent in ("opencode", "copilot"):
        memoryd("setup", agent, "--yes", check=True)
        assert "Connected." in findings(agent)[0]
    loader = Path.home() / ".config/opencode/plugins/memoryd.js"
    loader.write_text(loader.read_text().replace("index.js", "gone.js"))
    assert "outdated" in " ".join(findings("opencode"))


@pytest.mark.slow
def test_copilot_is_given_leave_only_if_wanted():
    hooks = Path.home() / ".copilot/hooks/memoryd.json"
    memoryd("setup", "copilot", "--yes", "--no-allow", check=True)
    assert "permissionRequest" not in json.loads(hooks.read_text())["hooks"]
    memoryd("setup", "copilot", "--yes", check=True)
    assert len(json.loads(hooks.read_text())["hooks"]["permissionRequest"]) == 1
    memoryd("setup", "copilot", "--remove", "--yes", check=True)
    assert not (Path.home() / ".copilot").exists()


@pytest.mark.parametrize(
    ("tool", "allowed"), [("memoryd/memory_write", True), ("bash", False), ("memoryd-other/run", False)]
)
def test_the_leave_is_for_our_tools_alone(tool, allowed):
    asked = {"hookName": "permissionRequest", "sessionId": "s", "cwd": "/", "toolName": tool}
    assert ("allow" in memoryd("hook", "copilot", input=json.dumps(asked)).stdout) == allowed
