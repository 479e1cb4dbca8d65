"""The switches that reach the real hosts whatever environment their hooks get."""

import contextlib

import pytest

from support.daemon import eventually
from support.dsh import ScriptedModel
from support.hosts import ClaudeCode, Codex, ResponsesModel
from support.talk import found, said_in_turns

pytestmark = pytest.mark.hosts

RULE = "Always indent with tabs"


@pytest.mark.parametrize(
    ("agent", "program", "scripted"),
    [("claude-code", ClaudeCode, ScriptedModel), ("codex", Codex, ResponsesModel)],
)
def test_a_pause_and_a_request_not_to_remember(daemon, client, folder, agent, program, scripted):
    with contextlib.closing(scripted()) as model:
        host = program(model, folder("app"))
        client.write(RULE, cwd=host.cwd)
        host.memoryd("setup", agent, "--yes")

        host.memoryd("pause")
        assert RULE not in host.say("The word is zebrafinch", "Noted, zebrafinch.")
        assert daemon.files_holding("zebrafinch") == []
        host.memoryd("resume")

        assert RULE in host.say("The animal is a quokka", "A quokka, then.")
        eventually(lambda: said_in_turns(client) == [(agent, "The animal is a quokka", "A quokka, then.")])
        assert "Memory is off" in host.say("Don't remember this conversation.", "I won't.", resume=True)
        host.say("The bird is a kakapo", "A kakapo, then.", resume=True)
        assert daemon.files_holding("kakapo") == []
        assert found(client, "quokka", cwd=host.cwd) == []
        request = host.say("Hello", "Hi.")
        assert (RULE in request, "quokka" in request) == (True, False)
