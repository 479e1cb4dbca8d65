"""The real dsh is told a fix when a command fails, and notes when a file is opened."""

from pathlib import Path

import pytest

from support.daemon import eventually
from support.dsh import as_text, call, harness

pytestmark = pytest.mark.slow
FIX, NOTE = "FONT_DIR=assets/type", "Amounts are in cents."


def bash(command):
    return call("bash", command=command, description="Run it")


def told(requests):
    return [(text.count(FIX), text.count(NOTE)) for text in (as_text(each["messages"]) for each in requests)]


def delegated(requests):
    return [each for each in requests if "You are a delegated subagent" in as_text(each["messages"])]


def test_a_fix_and_a_note_are_told_once_to_an_agent_and_to_its_sub_agent(client, model, folder):
    cwd = folder("shop")
    Path(cwd, "render.sh").write_text(
        '[ -n "$FONT_DIR" ] || { echo "$1.py:7: error: no usable fonts" >&2; exit 1; }'
    )
    Path(cwd, "pay.py").write_text("total = 1\n")
    client.write(NOTE, files=["pay.py"], cwd=cwd)
    client.set_settings({"prompt.applied_entries": 0})
    with harness(model, cwd, DSH_PERMISSION_MODE="danger-full-access") as dsh:
        model.script += [bash("sh render.sh a"), bash(f"{FIX} sh render.sh a"), "Ready."]
        dsh.run("Make them", session_id="a")
        eventually(lambda: any(FIX in draft.text for draft in client.list_drafts(cwd=cwd).drafts))

        failing, read = bash("sh render.sh b"), call("read", file_path="pay.py")
        model.script += [failing, read, failing, bash("cat pay.py"), "Done."]
        dsh.run("Carry on", session_id="b")
        assert told(model.requests[-5:]) == [(0, 0), (1, 0), (1, 1), (1, 1), (1, 1)]

        # The two then ask at the same time, in either order.
        model.script += [call("subagent", description="look", prompt="Look around"), read, read, read]
        dsh.run("Have it looked at", session_id="b")
        eventually(lambda: len(delegated(model.requests)) >= 2)
    assert told(delegated(model.requests)[:2]) == [(0, 0), (0, 1)]
