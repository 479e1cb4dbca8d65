"""What must hold alike in the real Claude Code and the real Codex."""

import contextlib

import pytest

from support.daemon import eventually
from support.hosts import ClaudeCode, Codex, ResponsesModel, add_hook
from support.talk import said_in_turns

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
