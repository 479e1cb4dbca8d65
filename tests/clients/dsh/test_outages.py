"""The plugin in the real harness, with a daemon that is down, late, frozen or missing."""

import os
import shutil
import signal
import subprocess

import pytest
from deepseek_harness.errors import HarnessError

from memoryd_protocol.local import open_turns
from support.daemon import MEMORYD, eventually
from support.dsh import as_text, call, harness
from support.talk import context, found, turns

pytestmark = pytest.mark.slow


def messages(client, cwd):
    eventually(lambda: client.status().spooled == 0)
    steps = {each["text"] for turn in turns(client) for each in turn["messages"] if each["role"] == "steps"}
    return sorted(text for text in found(client, cwd=cwd, sources=["messages"]) if text not in steps)


def offers_tools(request):
    return "memory_write" in [tool["name"] for tool in request["tools"]]


def test_with_the_daemon_down_turns_complete_and_arrive_later(daemon, model, folder):
    daemon.client.write("Always use pnpm")
    with harness(model, folder("app")) as dsh:
        dsh.run("one", session_id="s")
        daemon.kill()
        model.script += [call("memory_write", text="Always use ruff"), "carried on"]
        assert dsh.run("记住以后都用 ruff", session_id="s").final_response == "carried on"
        assert "Memory is offline" in as_text(model.requests[-1]["messages"][-1])

        daemon.start()
        eventually(lambda: daemon.client.list_drafts(cwd=folder("app")).drafts)
        dsh.run("three", session_id="s")
    assert "以后都用 ruff" in context(daemon.client, "later", folder("app"))
    assert as_text(model.requests[-1]).count("Always use pnpm") == 1
    assert messages(daemon.client, folder("app")) == [
        "carried on",
        "ok",
        "ok",
        "one",
        "three",
        "记住以后都用 ruff",
    ]


def test_a_turn_that_dsh_is_killed_in_keeps_the_humans_words(daemon, model, folder, scratch):
    tell_pid = f'process.getBuiltinModule("fs").writeFileSync("{scratch}/pid", String(process.pid))'
    model.script.append(lambda _: os.kill(int((scratch / "pid").read_text()), signal.SIGKILL) or "late")
    with harness(model, folder("app"), extra=tell_pid) as dsh, pytest.raises(HarnessError):
        dsh.run("Never touch the billing tables", session_id="s")
    # So that dsh lets a new conversation have the id.
    shutil.rmtree(scratch / "dsh" / "sessions")
    with harness(model, folder("app")) as dsh:
        dsh.run("Go on", session_id="s")
    assert messages(daemon.client, folder("app")) == ["Go on", "Never touch the billing tables", "ok"]


def test_a_turn_so_long_that_its_beginning_was_taken_is_stored_once(daemon, model, folder):
    model.script.append(lambda _: open_turns.close_older_than(daemon.home, 0) or "done at last")
    with harness(model, folder("app")) as dsh:
        dsh.run("a long task", session_id="s")
    assert messages(daemon.client, folder("app")) == ["a long task", "done at last"]
    assert len(turns(daemon.client)) == 2


def test_a_frozen_daemon_costs_a_long_turn_one_request(daemon, model, folder):
    daemon.client.write("Always use pnpm")
    with harness(model, folder("app")) as dsh:
        dsh.run("one", session_id="s")
        eventually(lambda: daemon.client.status().counts.messages == 2)
        daemon.freeze()
        logged = len(daemon.log())
        model.script += [*(call("memory_recall", query=f"step {n}") for n in range(30)), "carried on"]
        assert dsh.run("two", session_id="s").final_response == "carried on"
        assert as_text(model.requests[-1]).count("Memory is offline") == 30
        assert as_text(model.requests[-1]).count("Always use pnpm") == 1
        daemon.thaw()
        assert messages(daemon.client, folder("app")) == ["carried on", "ok", "one", "two"]
        asked = [line["method"] for line in daemon.log()[logged:] if line["event"] == "request"]
        assert [method for method in asked if method.startswith(("prompt.", "tools.call"))] == [
            "prompt.sections"
        ]

        def reconnected():
            model.script += [call("memory_recall", query="pnpm")]
            dsh.run("again", session_id="s")
            return "Found 1" in as_text(model.requests[-1]["messages"][-1])

        eventually(reconnected)


def test_the_tools_appear_when_a_late_daemon_does_and_at_once_the_next_time(stopped_daemon, model, folder):
    with harness(model, folder("app")) as dsh:
        assert dsh.run("one", session_id="s").finish_reason == "completed"
        assert not offers_tools(model.requests[-1])
        stopped_daemon.start()
        eventually(
            lambda: (
                dsh.run("again", session_id="s") and "memory_write" in as_text(model.requests[-1]["tools"])
            )
        )
    stopped_daemon.kill()
    with harness(model, folder("app")) as dsh:
        dsh.run("hello")
    assert offers_tools(model.requests[-1])


def test_a_missing_daemon_is_started(stopped_daemon, model, folder):
    try:
        with harness(model, folder("app"), MEMORYD_AUTOSTART="1") as dsh:
            dsh.run("one")
            eventually(stopped_daemon.home.rpc_socket.exists)
        assert messages(stopped_daemon.client, folder("app")) == ["ok", "one"]
    finally:
        subprocess.run([MEMORYD, "stop"], check=True)


def test_a_home_that_cannot_be_written_fails_no_turn(scratch, model, folder):
    (scratch / "home").touch()
    with harness(model, folder("app"), MEMORYD_AUTOSTART="1") as dsh:
        assert [dsh.run(text, session_id="s").finish_reason for text in ("one", "two")] == ["completed"] * 2
