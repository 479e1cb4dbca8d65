"""The real Claude Code and Codex are told a fix when a command fails, and notes when a file is opened."""

import contextlib
import json
from pathlib import Path

import pytest

from support.daemon import eventually
from support.dsh import as_text, call
from support.hosts import ClaudeCode, Codex, ResponsesModel

pytestmark = pytest.mark.hosts
FIX = "FONT_DIR=assets/type"
NOTES = {"pay.py": "Amounts are in cents.", "tax.py": "Rates come from the ledger."}


@pytest.fixture
def shop(client, folder, git):
    # As in a store that has outgrown the prompt.
    client.set_settings({"prompt.applied_entries": 0, "prompt.index_titles": 0})
    root = Path(folder("shop"))
    git(root, "init", "-q")
    (root / "render.sh").write_text(
        'seq 40; [ -n "$FONT_DIR" ] || { echo "$PWD/$1.py:$$: error: no usable fonts were found" >&2; exit 1; }\n'
    )
    (root / "pay.py").write_text("total = 1\n")
    for file, note in NOTES.items():
        client.write(note, files=[file], cwd=str(root))
    return root


def times_told(model, steps):
    """At each of the last requests, how often it holds the fix and each note."""
    return [
        [as_text(each).count(text) for text in (FIX, *NOTES.values())] for each in model.requests[-steps:]
    ]


def learned(client, shop):
    eventually(lambda: any(FIX in draft.text for draft in client.list_drafts(cwd=str(shop)).drafts))


def test_claude_code_and_its_sub_agent(client, model, shop):
    host, options = ClaudeCode(model, str(shop)), ["--allowedTools", "Bash,Read,Write,Agent"]
    host.memoryd("setup", "claude-code", "--yes")
    failing, read = call("Bash", command="sh render.sh b"), call("Read", file_path=str(shop / "pay.py"))
    first = call("Bash", command="sh render.sh a"), call("Bash", command=f"{FIX} sh render.sh a")
    host.say("Make them", *first, "Ready.", options=options)
    learned(client, shop)

    write = call("Write", file_path=str(shop / "tax.py"), content="rate = 2\n")
    host.say("Carry on", failing, read, write, failing, read, "Done.", options=options)
    assert times_told(model, 6) == [[0, 0, 0], [1, 0, 0], [1, 1, 0], *[[1, 1, 1]] * 3]

    delegate = call("Agent", description="look", prompt="Look around", run_in_background=False)
    host.say("Carry on", read, delegate, failing, read, "Seen.", "Done.", options=options)
    assert times_told(model, 5) == [[0, 1, 0], [0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]]


def test_codex(client, shop):
    def shell(command):
        return {"name": "exec_command", "arguments": json.dumps({"cmd": command})}

    with contextlib.closing(ResponsesModel()) as model:
        host = Codex(model, str(shop))
        config = host.folder / "config.toml"
        config.write_text('sandbox_mode = "danger-full-access"\n' + config.read_text())
        host.memoryd("setup", "codex", "--yes")
        host.say("Make them", shell("sh render.sh a"), shell(f"{FIX} sh render.sh a"), "Ready.")
        learned(client, shop)

        failing, read = shell("sh render.sh b"), shell("sed -n '1,80p' pay.py")
        patch = shell(
            "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: tax.py\n+rate = 2\n*** End Patch\nEOF"
        )
        host.say("Carry on", failing, read, patch, failing, read, "Done.")
        assert times_told(model, 6) == [[0, 0, 0], [1, 0, 0], [1, 1, 0], *[[1, 1, 1]] * 3]
