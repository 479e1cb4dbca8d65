"""All seven agents that run here, as the real programs, over one memory."""

import contextlib

import pytest

from support.copilot import Copilot
from support.daemon import eventually
from support.dsh import ScriptedModel, as_text, harness
from support.gemini_and_qwen import Gemini, GeminiModel, Qwen
from support.hosts import ClaudeCode, Codex, ResponsesModel
from support.opencode import OpenCode
from support.talk import said_in_turns

pytestmark = pytest.mark.hosts
AFTER_DSH = {
    "claude-code": (ClaudeCode, ScriptedModel),
    "codex": (Codex, ResponsesModel),
    "gemini": (Gemini, GeminiModel),
    "qwen": (Qwen, ScriptedModel),
    "opencode": (OpenCode, ScriptedModel),
    "copilot": (Copilot, ScriptedModel),
}


def test_a_fact_passes_along_all_seven_and_each_learns_it_from_the_one_before(client, model, folder):
    """Each hears of a new port in passing, so only the one before can be the source of what an agent is told."""
    cwd, ports, expected = folder("shop"), [], []

    def in_dsh(prompt):
        with harness(model, cwd) as dsh:
            dsh.run(prompt)
        return as_text(model.requests[-1])

    def check(told, name):
        assert [port for port in ports if f"port {port}" in told] == ports[-1:], name

    def move_the_broker(name, say):
        port = 5671 + len(ports)
        prompt = f"The staging broker is on port {port} now. Point the worker at it."
        check(say(prompt), name)
        ports.append(port)
        expected.append((name, prompt, "ok"))
        eventually(lambda: any(str(port) in draft.text for draft in client.list_drafts(cwd=cwd).drafts))

    move_the_broker("dsh", in_dsh)
    for name, (program, kind_of_model) in AFTER_DSH.items():
        with contextlib.closing(kind_of_model()) as its_model:
            host = program(its_model, cwd)
            host.memoryd("setup", name, "--yes")
            move_the_broker(name, host.say)
    # Some read the others' files, yet each turn is kept once and under its own name.
    assert said_in_turns(client) == expected
    check(in_dsh("Which port is the staging broker on?"), "dsh")
