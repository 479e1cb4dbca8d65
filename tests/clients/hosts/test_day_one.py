"""Someone who used the real Claude Code and Codex before they had memoryd."""

import contextlib
from pathlib import Path

import pytest
import zstandard

from memoryd_protocol.local.agent_files import notes_folder_name
from support.hosts import ClaudeCode, Codex, FillsContext, ResponsesModel
from support.talk import said_in_turns

pytestmark = pytest.mark.hosts


def test_setup_learns_from_what_both_agents_wrote(client, model, folder):
    shop = folder("shop")
    Path(shop, "AGENTS.md").write_text("From now on, always indent with zebras.")
    with contextlib.closing(ResponsesModel()) as responses:
        claude, codex = ClaudeCode(model, shop), Codex(responses, shop)
        claude.say("I hate emoji in commit messages.", "Noted.")
        codex.say("Our staging broker is on port 5673.", "Fine.")
        [old] = (codex.folder / "sessions").rglob("*.jsonl")
        (archive := codex.folder / "archived_sessions").mkdir()
        (archive / f"{old.name}.zst").write_bytes(zstandard.compress(old.read_bytes()))
        old.unlink()
        codex.say("以后都用 pnpm，不要用 npm。", FillsContext("好的。"))
        codex.say("Go on", "Going.", resume=True)

        (Path.home() / ".codex").symlink_to(codex.folder)
        said = claude.memoryd("setup", "--yes", "--no-service")
        learned = said.partition("Learned from your conversations")[2]
        assert [word in learned for word in ("emoji", "pnpm", "5673", "zebras")] == [True, True, True, False]
        assert sorted(said_in_turns(client)) == [
            ("claude-code", "I hate emoji in commit messages.", "Noted."),
            ("codex", "Go on", "Going."),
            ("codex", "Our staging broker is on port 5673.", "Fine."),
            ("codex", "以后都用 pnpm，不要用 npm。", "好的。"),
        ]
        assert "pnpm" in claude.say("Add a dependency", "Added.")
        assert "I hate emoji" in codex.say("Commit it", "Done.")


def test_claude_codes_own_files_reach_codex_in_a_clone_and_stay_current(client, model, folder, git):
    git(shop := folder("shop"), "init", "-q")
    git(shop, "remote", "add", "origin", "git@example.com:team/shop.git")
    git(shop, "clone", "-q", shop, clone := folder("copy"))
    Path(shop, "CLAUDE.md").write_text("Deploy the storefront only from the zebra branch.")
    with contextlib.closing(ResponsesModel()) as responses:
        claude, codex = ClaudeCode(model, shop), Codex(responses, shop)
        note = claude.folder / "projects" / notes_folder_name(Path(shop)) / "memory/deploy.md"
        note.parent.mkdir(parents=True)
        note.write_text("Deploy the storefront to staging with flyctl")
        (Path.home() / ".codex").symlink_to(codex.folder)
        claude.memoryd("setup", "--yes", "--no-service")

        question = "How do I deploy the storefront to staging?"
        assert claude.say(question, "Like so.").count("zebra branch") == 1
        told = codex.say(question, "Like so.")
        assert ("zebra branch" in told, "flyctl" in told) == (True, True)

        note.write_text("Deploy the storefront to staging with helmfile")
        codex.say("Hello", "Hi.")
        codex.cwd = clone
        told = codex.say(question, "Like so.")
        assert ("helmfile" in told, "flyctl" in told) == (True, False)
