"""The memory tools in the real hosts, with nothing but what `memoryd setup` wrote."""

import contextlib
import re
import sys

import pytest

from support.dsh import ScriptedModel, as_text
from support.hosts import ClaudeCode, Codex, ResponsesModel
from support.talk import found

pytestmark = pytest.mark.hosts

PROTOCOL = "Call memory_recall when"
HOSTS = {"claude-code": (ClaudeCode, ScriptedModel), "codex": (Codex, ResponsesModel)}


@pytest.fixture(params=HOSTS)
def host(request, folder):
    program, scripted = HOSTS[request.param]
    with contextlib.closing(scripted()) as model:
        host = program(model, folder("app"))
        host.memoryd("setup", request.param, "--yes")
        yield host


only_claude_code = pytest.mark.parametrize("host", ["claude-code"], indirect=True)


def offered(request):
    tools = [each for tool in request["tools"] for each in tool.get("tools", [tool])]
    return {name for tool in tools for name in re.findall(r"memory_\w+$", tool.get("name", ""))}


def test_an_unattended_agent_corrects_a_memory_in_its_first_request(client, host):
    client.write("CI runs on Jenkins", cwd=host.cwd)
    [hit] = client.recall("CI", cwd=host.cwd).hits
    host.say("We moved", host.tool("memory_update", id=hit.id, text="CI runs on Buildkite"), "Corrected.")
    assert found(client, "CI", cwd=host.cwd, sources=["memories"]) == ["CI runs on Buildkite"]
    first = host.model.requests[0]
    assert as_text(first).count(PROTOCOL) == 1
    named = {tool.name for tool in client.list_tools().tools if tool.name in as_text(first)}
    assert {"memory_recall", "memory_forget"} <= named == offered(first)
    assert "memory_curate" not in named


def test_with_no_hooks_and_no_daemon_the_tools_and_the_protocol_still_arrive(host):
    (host.folder / ("hooks.json" if isinstance(host, Codex) else "settings.json")).unlink()
    assert host.say("Hello", "Hi.").count(PROTOCOL) == 1
    assert "memory_write" in offered(host.model.requests[0])


@pytest.mark.parametrize("host", ["codex"], indirect=True)
def test_the_protocol_arrives_while_codex_does_not_trust_the_hooks(client, host):
    assert host._converse(["exec", "--skip-git-repo-check", "Hello"], ["Hi."]).count(PROTOCOL) == 1


@pytest.mark.parametrize(
    "script", [None, "echo nonsense; exit 1", "exec cat >/dev/null"], ids=["gone", "fails", "mute"]
)
def test_a_broken_memoryd_does_not_stop_the_host(host, scratch, script):
    broken = scratch / "python"
    if script:
        broken.write_text(f"#!/bin/sh\n{script}\n")
        broken.chmod(0o700)
    for name in ("settings.json", ".claude.json", "hooks.json", "config.toml"):
        if (file := host.folder / name).exists():
            file.write_text(file.read_text().replace(sys.executable, str(broken)))
    host.say("Hello", "Here is the answer.")
    assert "Here is the answer." in host.last_run.stdout
    assert offered(host.model.requests[0]) == set()


@only_claude_code
def test_a_prompt_is_a_slash_command_that_keeps_every_word(client, host):
    request = host.say("/mcp__memoryd__remember CI runs on Buildkite 了", "Saved.")
    assert "Save this with memoryd's tools" in request
    assert "CI runs on Buildkite 了" in request
