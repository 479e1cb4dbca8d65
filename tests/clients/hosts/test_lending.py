"""The real Claude Code and Codex, run by the daemon as its model."""

import contextlib
import json
from pathlib import Path

import pytest

from memoryd_client import MemorydError
from support.dsh import CutOff, ScriptedModel, as_text
from support.hosts import ClaudeCode, Codex, ResponsesModel, add_hook
from support.programs import working_in
from support.refining import Refiner
from support.talk import record

pytestmark = pytest.mark.hosts

PRIVATE, FACT = "words-of-a-private-file", "Builds use ninja."


@pytest.fixture
def client(stopped_daemon):
    """Its starter's keys would be paid from, if they were passed on."""
    daemon = stopped_daemon.start(ANTHROPIC_API_KEY="inherited", CODEX_API_KEY="inherited")
    daemon.client.set_settings({"summary.auto": False, "refine.auto": False})
    return daemon.client


@pytest.fixture
def claude(folder):
    with contextlib.closing(ScriptedModel()) as model:
        host = ClaudeCode(model, folder("app"))
        del host._env["ANTHROPIC_API_KEY"]
        login = {"accessToken": "own-login", "expiresAt": 2**42, "scopes": ["user:inference"]}
        (host.folder / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        (host.folder / "CLAUDE.md").write_text(PRIVATE)
        yield host


@pytest.fixture
def codex(folder):
    with contextlib.closing(ResponsesModel()) as model:
        host = Codex(model, folder("app"))
        config = host.folder / "config.toml"
        # A model whose own entry in Codex's catalogue brings tools.
        text = config.read_text().replace('model = "scripted"', 'model = "gpt-6-luna"')
        config.write_text(text.replace('env_key = "SCRIPTED_KEY"', "requires_openai_auth = true"))
        (host.folder / "auth.json").write_text('{"auth_mode": "apikey", "OPENAI_API_KEY": "own-login"}')
        (host.folder / "AGENTS.md").write_text(PRIVATE)
        skill = Path.home() / ".agents/skills/deploy/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text(f"---\nname: deploy\ndescription: Deploys.\n---\n{PRIVATE}")
        yield host


def texts(value):
    if isinstance(value, dict | list):
        return "\n".join(map(texts, value.values() if isinstance(value, dict) else value))
    return str(value)


def watch_headers(model):
    seen = []

    class Watching(model.RequestHandlerClass):
        def do_POST(self):
            seen.append(str(self.headers))
            super().do_POST()

    model.RequestHandlerClass = Watching
    return seen


@pytest.mark.parametrize(("fixture", "agent"), [("claude", "claude-code"), ("codex", "codex")])
def test_a_conversation_becomes_memories(client, scratch, request, fixture, agent):
    host, refiner = request.getfixturevalue(fixture), Refiner()
    refiner.replies["extract"] = [{"text": FACT, "kind": "env", "said_by": "user"}]
    host.model.side_reply = lambda asked: refiner.answer(texts(asked), texts(asked))
    headers = watch_headers(host.model)
    host.memoryd("setup", agent, "--lend", "--yes")
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        add_hook(host, event, f"touch {scratch}/fired")
    (scratch / "notes.txt").write_text(PRIVATE)

    said = f"We decided to build with ninja, see @{scratch}/notes.txt and $deploy for more."
    record(client, f"{agent}:1", 1, said, cwd=host.cwd, agent=agent)
    client.call("summary.session", session=f"{agent}:1")
    client.call("refine.run")

    assert FACT in [hit.text for hit in client.recall("ninja", cwd=host.cwd, sources=["memories"]).hits]
    sent = as_text(host.model.side_requests)
    assert f"@{scratch}/notes.txt" in sent
    assert PRIVATE not in sent
    assert not host.model.requests, "a request had tools"
    assert "additional_tools" not in sent
    assert all("own-login" in each and "inherited" not in each for each in headers)
    assert not (scratch / "fired").exists()
    assert not working_in(scratch / "home")
    kept = [file for file in Path.home().rglob("*") if file.is_file() and b"ninja" in file.read_bytes()]
    assert not kept
    usage = client.call("usage.get")
    assert {row["provider"] for row in usage["calls"]} == {agent}
    assert usage["today"] == 110 * len(host.model.side_requests)


@pytest.mark.parametrize("reply", [429, CutOff("Half a summ")])
def test_claude_codes_error_is_not_taken_for_a_summary(client, claude, reply):
    claude.model.side_reply = lambda _: reply
    claude.memoryd("setup", "claude-code", "--lend", "--yes")
    record(client, "s", 1, "We decided to build with ninja.", cwd=claude.cwd, agent="claude-code")
    with contextlib.suppress(MemorydError):
        client.call("summary.session", session="s")

    assert claude.model.side_requests
    assert not client.recall("Half summ API Error 429", cwd=claude.cwd).hits
    [model] = client.call("model.list")["models"]
    assert ("the quota is used up" in (model.get("paused") or "")) == (reply == 429)


def test_codex_is_lent_with_its_smallest_model(codex):
    (codex.folder / "config.toml").write_text('model = "gpt-6.3-astra"\n')
    assert "-luna)" in codex.memoryd("setup", "codex", "--lend", "--dry-run").replace("\n", " ")


def test_codex_is_stopped_before_it_gets_any_text_if_it_offers_a_tool(client, codex, scratch):
    codex.memoryd("setup", "codex", "--lend", "--yes")
    file = scratch / "home/lent-codex.json"
    record_of_it = json.loads(file.read_text())
    # As a version would be in which the flag no longer covers every tool.
    newer = scratch / "newer"
    newer.write_text(
        '#!/bin/sh\nfor each; do shift; [ "$each" = --disable=view_image ] || set -- "$@" "$each"; done\n'
        f'exec {record_of_it["path"]} "$@"\n'
    )
    newer.chmod(0o755)
    file.write_text(json.dumps(record_of_it | {"path": str(newer)}))

    [call] = client.call("model.check")["calls"]
    assert "it offers the model a tool" in call["problem"]
    assert codex.model.requests + codex.model.side_requests == []
