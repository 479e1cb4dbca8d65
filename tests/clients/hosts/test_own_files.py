"""What the real Claude Code and Codex load by themselves, and are told of each other's files."""

import contextlib
from pathlib import Path

import pytest

from memoryd_protocol.local.agent_files import notes_folder_name
from support.hosts import ClaudeCode, Codex, ResponsesModel

pytestmark = pytest.mark.hosts
QUESTION = "How do I deploy the storefront to staging?"


def test_each_host_has_every_file_once(client, model, folder, git):
    root = Path(folder("我的 shop"))
    git(root, "init", "-q")
    with contextlib.closing(ResponsesModel()) as responses:
        claude, codex = ClaudeCode(model, str(root)), Codex(responses, str(root))
        claude.memoryd("setup", "claude-code", "--yes")
        codex.memoryd("setup", "codex", "--yes")
        notes = claude.folder / "projects" / notes_folder_name(root) / "memory"
        assert str(notes) in claude.say("Hello", "Hi.")
        notes.mkdir(parents=True, exist_ok=True)
        (notes / "MEMORY.md").write_text("- Deploy the storefront to staging with flyctl\n")
        (root / "AGENTS.md").write_text("- Deploy the storefront to staging before noon\n")

        def counts(host):
            request = host.say(QUESTION, "So.")
            return [
                request.count(f"staging {words}") for words in ("with flyctl", "with helm", "before noon")
            ]

        assert counts(codex) == [1, 0, 1]
        assert counts(claude) == [1, 0, 1]
        (notes / "MEMORY.md").write_text("- Deploy the storefront to staging with helm\n")
        assert counts(codex) == [0, 1, 1]
        for name, text in (
            ("CLAUDE.local.md", "Hi"),
            (".claude/CLAUDE.md", "Hi"),
            ("CLAUDE.md", "@AGENTS.md"),
        ):
            (file := root / name).parent.mkdir(exist_ok=True)
            file.write_text(text)
            assert counts(claude) == [0, 1, 1], name
            file.unlink()
