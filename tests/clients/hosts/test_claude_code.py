"""The real Claude Code, connected by `memoryd setup claude-code`."""

import pytest

from support.daemon import eventually
from support.dsh import call
from support.hosts import ClaudeCode
from support.talk import drafts, found, said_in_turns

pytestmark = pytest.mark.hosts

RULE, FACT, NEWS = "Always indent with tabs", "以后都用 pnpm 安装依赖", "Always run the linter first"
COMPACTION = "<analysis>Let me think.</analysis>\n<summary>\nWe chose Postgres.\n</summary>"


@pytest.fixture
def claude(client, model, folder):
    client.set_settings({"summary.mode": "off"})
    return ClaudeCode(model, folder("商店 app"))


def checkpoints(client, cwd):
    return found(client, cwd=cwd, tags=["compaction"], include_archived=True)


def test_claude_code_remembers(client, claude):
    client.write(RULE, cwd=claude.cwd)
    claude.memoryd("setup", "claude-code", "--yes")

    replies = claude.tool("memory_write", text=FACT), "Saved."
    request = claude.say("记住以后都用 pnpm", *replies, options=["--allowedTools", "mcp__memoryd"])
    assert request.count(RULE) == 1
    [hit] = client.recall("pnpm", cwd=claude.cwd, sources=["memories"]).hits
    assert (hit.text, hit.origin.by, hit.origin.agent) == (FACT, "agent", "claude-code")

    client.write(NEWS, cwd=claude.cwd)
    request = claude.say("Go on", "Going.", resume=True)
    assert (request.count(RULE), request.count(NEWS)) == (1, 1)

    claude.say("/compact", COMPACTION, resume=True)
    assert eventually(lambda: checkpoints(client, claude.cwd)) == ["We chose Postgres."]
    request = claude.say("And now?", "Now this.", resume=True)
    assert "Saved." not in request
    assert [request.count(text) for text in (RULE, FACT, NEWS)] == [1, 1, 1]

    request = claude.say("Hello", "Hi.")
    assert FACT in request
    assert "Last time in this project" in request

    # The transcripts add nothing to what the hooks stored.
    eventually(lambda: client.status().spooled == 0)
    claude.memoryd("import", str(claude.folder / "projects"))
    assert checkpoints(client, claude.cwd) == ["We chose Postgres."]
    assert said_in_turns(client) == [
        ("claude-code", "记住以后都用 pnpm", "Saved."),
        ("claude-code", "Go on", "Going."),
        ("claude-code", "And now?", "Now this."),
        ("claude-code", "Hello", "Hi."),
    ]
    assert drafts(client, claude.cwd) == []


def test_real_transcripts_are_imported_without_what_a_fork_copied(client, claude):
    (claude.folder / "commands").mkdir()
    (claude.folder / "commands/greet.md").write_text("Say hello to $ARGUMENTS")
    claude.say("/greet 大家", call("Read", file_path="missing.txt"), "Hello.")
    claude.say("/compact", COMPACTION, resume=True)
    claude.say("Which port?", "8080.", resume=True)
    claude.say("And in the fork?", "9090.", resume=True, options=["--fork-session"])

    claude.memoryd("import", str(claude.folder / "projects"))
    (agent, asked, steps, answer), *others = sorted(said_in_turns(client))
    assert (agent, asked, answer) == ("claude-code", "/greet 大家", "Hello.")
    assert steps.startswith("Read missing.txt\n  failed: File does not exist.")
    assert others == [
        ("claude-code", "And in the fork?", "9090."),
        ("claude-code", "Which port?", "8080."),
    ]
    assert checkpoints(client, claude.cwd) == ["We chose Postgres."]
