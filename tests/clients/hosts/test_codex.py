"""The real Codex, connected by `memoryd setup codex`."""

import contextlib

import pytest

from support.daemon import eventually
from support.hosts import Codex, FillsContext, ResponsesModel
from support.talk import drafts, said_in_turns

pytestmark = pytest.mark.hosts

RULE, FACT, NEWS = "Always indent with tabs", "以后都用 pnpm 安装依赖", "Always run the linter first"


@pytest.fixture
def codex(client, folder):
    client.set_settings({"summary.mode": "off"})
    with contextlib.closing(ResponsesModel()) as model:
        yield Codex(model, folder("商店 app"))


def test_codex_remembers(client, codex):
    client.write(RULE, cwd=codex.cwd)
    codex.memoryd("setup", "codex", "--yes")

    request = codex.say("记住以后都用 pnpm", codex.tool("memory_write", text=FACT), "Saved.")
    assert request.count(RULE) == 1
    assert "hooks.json" not in codex.last_run.stderr, "Codex warns of what set-up wrote"
    [hit] = client.recall("pnpm", cwd=codex.cwd, sources=["memories"]).hits
    assert (hit.text, hit.origin.by, hit.origin.agent) == (FACT, "agent", "codex")

    client.write(NEWS, cwd=codex.cwd)
    request = codex.say("Go on", FillsContext("Going."), resume=True)
    assert (request.count(RULE), request.count(NEWS)) == (1, 1)

    request = codex.say("And now?", "Now this.", resume=True)
    assert "Going." not in request
    assert [request.count(text) for text in (RULE, FACT, NEWS)] == [1, 1, 1]

    request = codex.say("Hello", "Hi.")
    assert FACT in request
    assert "Asked: 记住以后都用 pnpm" in request

    eventually(lambda: client.status().spooled == 0)
    assert said_in_turns(client) == [
        ("codex", "记住以后都用 pnpm", "Saved."),
        ("codex", "Go on", "Going."),
        ("codex", "And now?", "Now this."),
        ("codex", "Hello", "Hi."),
    ]
    assert drafts(client, codex.cwd) == []
