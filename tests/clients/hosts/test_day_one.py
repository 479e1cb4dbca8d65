"""Someone who used the real Claude Code and Codex before they had memoryd."""

import contextlib
from pathlib import Path

import pytest
import zstandard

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
