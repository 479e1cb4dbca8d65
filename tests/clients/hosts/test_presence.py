"""The line in the chat, sub-agents and forks, in the real Claude Code and the real Codex."""

import contextlib
import json
import re

import pytest

from generators.reference import DOCS
from support.daemon import eventually
from support.dsh import as_text, call
from support.hosts import ClaudeCode, Codex, ResponsesModel
from support.talk import said_in_turns

pytestmark = pytest.mark.hosts


@pytest.fixture(params=["claude-code", "codex"])
def host(request, client, model, folder):
    with contextlib.closing(ResponsesModel()) as responses:
        is_codex = request.param == "codex"
        host = Codex(responses, folder("shop")) if is_codex else ClaudeCode(model, folder("shop"))
        host.memoryd("setup", request.param, "--yes")
        yield host


def wait_for_draft(client, host, words):
    eventually(lambda: any(words in each.text for each in client.list_drafts(cwd=host.cwd).drafts))


def test_the_readmes_exchange_shows_in_the_terminal_and_never_reaches_the_model(host, client):
    def ask(terminal, text):
        terminal.enter(text, until=lambda: text in as_text(host.model.requests))

    host.say("Our CI runs on Jenkins.", "Noted.")
    wait_for_draft(client, host, "Jenkins")
    with contextlib.closing(host.open()) as terminal:
        ask(terminal, "We moved CI from Jenkins to Buildkite.")
        wait_for_draft(client, host, "Buildkite")
        ask(terminal, "Run the tests.")
        terminal.wait_for("memoryd: learned")
        screens = terminal.screen()
    with contextlib.closing(host.open()) as terminal:
        ask(terminal, "Why is CI red?")
        terminal.wait_for("memoryd: recalled")
        screens += terminal.screen()
    lines = re.findall(r"memoryd: .*”", (DOCS.parent / "README.md").read_text())
    assert len(lines) == 2
    assert [screens.count(line) for line in lines] == [1, 1]
    assert "Buildkite" in as_text(host.model.requests[-1])
    assert not re.search("memoryd: (learned|recalled)", as_text(host.model.requests))


def test_a_sub_agent_gets_the_rules_and_what_bears_on_its_task_and_publishes_nothing(host, client):
    client.set_settings({"prompt.applied_entries": 0, "prompt.index_titles": 0})
    client.write("Always use pnpm", pin="core", cwd=host.cwd)
    client.write("The staging broker is on port 5673", pin="none", cwd=host.cwd)
    client.write("Invoices are rendered at midnight", pin="none", cwd=host.cwd)
    host.say("Never put emoji in commit messages.", "Noted.")
    wait_for_draft(client, host, "emoji")
    task = "Check the staging broker's port. Don't remember this conversation."

    def children():
        return [
            each for each in map(as_text, host.model.requests) if "Hand it on" not in each and task in each
        ]

    def answer(request):
        # The parent must outlast its child's request.
        return "Done." if eventually(children) and "Hand it on" in as_text(request) else "Child's answer."

    if isinstance(host, Codex):
        delegate = {
            "namespace": "multi_agent_v1",
            "name": "spawn_agent",
            "arguments": json.dumps({"message": task}),
        }
    else:
        delegate = call("Agent", description="check", prompt=task, subagent_type="general-purpose")
    parent = host.say("Hand it on", delegate, answer, answer) and host.say("Thanks", "Welcome.", resume=True)
    [child] = children()
    told = {"use pnpm": 1, "emoji in commit": 1, "port 5673": 1, "midnight": 0, "<memory-protocol>": 0}
    assert {words: child.count(words) for words in told} == told
    assert "port 5673" not in parent
    eventually(lambda: "Welcome." in str(said_in_turns(client)))
    assert "Hand it on" in (kept := str(said_in_turns(client)))
    assert "Child's answer" not in kept
    assert "staging broker" not in kept


def test_a_fork_gets_nothing_twice(host, client):
    client.write("Always use pnpm", cwd=host.cwd)
    client.write("The staging broker is on port 5673", pin="none", cwd=host.cwd)
    before = host.say("Never put emoji in commit messages. Which port is the staging broker on?", "I see.")
    wait_for_draft(client, host, "emoji")
    client.write("Always run ruff", cwd=host.cwd)
    after = host.fork("Is the staging broker's port open?", "Yes.")
    for words in ("use pnpm", "port 5673", "emoji in commit", "<memory-protocol>"):
        assert after.count(words) == before.count(words) > 0, words
    assert after.count("run ruff") == 1


def test_a_fork_of_a_conversation_that_is_not_remembered_is_not_either(host, client, daemon):
    host.say("Don't remember this conversation.", "I will not.")
    host.fork("Always use the code zebra4711", "Fine.")
    host.say("Hello", "Hi.")
    eventually(lambda: "Hi." in str(said_in_turns(client)))
    assert daemon.files_holding("zebra4711") == []
