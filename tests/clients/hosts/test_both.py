"""What must hold alike in the real Claude Code and the real Codex."""

import contextlib
import json
from pathlib import Path

import pytest

from support.daemon import eventually
from support.dsh import call
from support.hosts import ClaudeCode, Codex, ResponsesModel, add_hook
from support.talk import said_in_turns, turns

pytestmark = pytest.mark.hosts


@pytest.fixture
def hosts(client, model, folder):
    with contextlib.closing(ResponsesModel()) as responses:
        both = {"claude-code": ClaudeCode(model, folder("shop")), "codex": Codex(responses, folder("shop"))}
        for name, host in both.items():
            host.memoryd("setup", name, "--yes")
        yield both


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_prompt_that_another_hook_blocks_is_not_kept(name, hosts, client, daemon):
    host = hosts[name]
    add_hook(host, "UserPromptSubmit", "grep -q zebra4711 || exit 0; sleep 0.7; echo no >&2; exit 2")
    host.say("Hello", "Hi.")
    assert "zebra4711" not in host.say("Always use the code zebra4711", resume=True)
    host.say("Go on", "Going.", resume=True)
    eventually(lambda: client.status().counts.messages >= 4)
    assert said_in_turns(client) == [(name, "Hello", "Hi."), (name, "Go on", "Going.")]
    assert daemon.files_holding("zebra4711") == []


def shell(name, command):
    if name == "codex":
        return {"name": "exec_command", "arguments": json.dumps({"cmd": command})}
    return call("Bash", command=command)


def work(host, prompt, *replies):
    """With the shell allowed."""
    if isinstance(host, ClaudeCode):
        return host.say(prompt, *replies, options=["--allowedTools", "Bash"])
    config = host.folder / "config.toml"
    if "sandbox_mode" not in config.read_text():
        config.write_text('sandbox_mode = "danger-full-access"\n' + config.read_text())
    return host.say(prompt, *replies)


@pytest.mark.parametrize(("name", "other"), [("claude-code", "codex"), ("codex", "claude-code")])
def test_what_one_agent_learns_in_passing_reaches_the_other_until_it_changes(name, other, hosts, client, git):
    host = hosts[name]
    git(host.cwd, "init", "-q", "-b", "invoices")
    Path(host.cwd, "render.sh").write_text(
        'seq 40; [ -n "$FONT_DIR" ] || { echo "Error: no fonts were found" >&2; seq 40; exit 1; }\n'
    )
    work(
        host,
        "Render the invoices. By the way, I hate emoji in commit messages.",
        shell(name, "sh render.sh invoices"),
        shell(name, "FONT_DIR=assets/type sh render.sh invoices"),
        "They are ready.",
    )
    host.say("Our staging broker is on port 5673. Is that a usual one?", "Near enough.")
    eventually(lambda: any("5673" in draft.text for draft in client.list_drafts(cwd=host.cwd).drafts))
    assert turns(client)[0]["branch"] == "invoices"

    told = hosts[other].say("render.sh says that no fonts were found for the invoices", "I see.")
    assert "emoji in commit messages" in told
    assert "FONT_DIR=assets/type" in told
    assert "5673" in hosts[other].say("Which port is the staging broker on?", "Let me see.")

    host.say("The staging broker is on port 5699 now.", "Noted.")
    eventually(lambda: any("5699" in draft.text for draft in client.list_drafts(cwd=host.cwd).drafts))
    told = hosts[other].say("Connect the worker to the staging broker's port", "Done.")
    assert "port 5699" in told
    assert "port 5673" not in told


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_a_stop_hook_that_makes_the_agent_go_on_does_not_split_the_turn(name, hosts, client):
    add_hook(hosts[name], "Stop", """grep -q '"stop_hook_active":true' && exit 0; echo lint it >&2; exit 2""")
    work(hosts[name], "Build it", shell(name, "echo built"), "Built.", shell(name, "echo linted"), "Linted.")
    eventually(lambda: len(turns(client)) == 2)
    first, second = turns(client)
    assert second["continues"] == first["seq"]
    texts = [each["text"].rpartition("$ ")[2] for turn in (first, second) for each in turn["messages"]]
    assert texts == ["Build it", "echo built", "Built.", "echo linted", "Linted."]


@pytest.mark.parametrize("name", ["claude-code", "codex"])
def test_an_import_gives_the_steps_that_the_hooks_would_have(name, hosts, client, git):
    host = hosts[name]
    host.memoryd("setup", name, "--remove", "--yes")
    git(host.cwd, "init", "-q", "-b", "invoices")
    git(host.cwd, "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "a")
    work(host, "Build it", shell(name, "sh build.sh"), shell(name, "echo built"), "Built.")
    host.say("Thanks", "Welcome.", resume=True)
    for _ in range(2):
        host.memoryd("import", str(host.folder / ("sessions" if name == "codex" else "projects")), "--yes")
    (agent, asked, steps, answer), second = said_in_turns(client)
    assert (agent, asked, answer, second) == (name, "Build it", "Built.", (name, "Thanks", "Welcome."))
    failed, error, worked = steps.split("\n")
    assert (failed.partition(" ")[2], worked.partition(" ")[2]) == ("$ sh build.sh", "$ echo built")
    assert "No such file" in error
    assert turns(client)[0]["branch"] == "invoices"
