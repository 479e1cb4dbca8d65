"""What reaches the prompt: applied knowledge, identity, project settings, and the receipt."""

import re
from pathlib import Path


def test_apply_moves_between_its_three_states(memoryd, write, client):
    write("Deploy from main", group="Ops")
    picked = write("车位在 B2 层")
    apply = ("apply", "--session", "s")
    assert re.search(r"the default:.*group +Knowledge", memoryd(*apply), re.S)
    chosen = memoryd(*apply, "-g", "ops", "-m", picked[:6])
    assert re.search(rf"group +Ops\nmemory +{picked[:8]} 车位在 B2 层", chosen)
    client.call("memory.update", id=picked, hidden=True)
    assert "[hidden] 车位" in memoryd(*apply)
    assert "memoryd group" in memoryd.fails(*apply, "--group", "absent")
    assert memoryd.json(*apply, "--none") == {"state": "none", "groups": [], "ids": [], "left_out": []}
    assert memoryd.json(*apply, "--default")["state"] == "default"


def test_the_receipt_says_what_is_in_and_what_is_out(memoryd, write):
    kept = write("回答要简短", pin="core")
    dropped = write("Review every change. " * 60, pin="core")
    budgets, included, left_out = re.split("In the prompt:|Left out:", memoryd("prompt", "--explain"))
    assert re.search(r"\d+/500 .*more exists", budgets)
    assert re.search(rf"{kept[:8]} .* pinned +回答要简短", included)
    assert re.search(rf"{dropped[:8]} .* no room +Review", left_out)


def test_looking_at_a_session_does_not_fix_its_sections(memoryd, write, client):
    assert "would be given" in memoryd.run("prompt", "--session", "s").stderr
    assert memoryd.json("prompt", "--explain", "--session", "s")["stored"] is False
    write("Indent with tabs", pin="core")
    assert "Indent with tabs" in str(client.call("prompt.sections", session="s", cwd=memoryd.cwd))


def test_identity_is_written_and_shown(memoryd, daemon, script):
    assert "memoryd identity edit soul" in memoryd.run("identity").stderr
    assert memoryd("identity", "path", "user") == f"{daemon.home.user}\n"
    memoryd("identity", "edit", "user", "--text", "-", stdin="\ufeff我住在上海\r\n".encode())
    daemon.home.soul.write_bytes(b"\xef\xbb\xbfBe brief.\r\n")
    memoryd("identity", "edit", "soul", EDITOR=str(script("editor", 'echo "Be kind." >> "$1"')))
    assert memoryd("identity") == "--- soul.md ---\nBe brief.\nBe kind.\n\n--- user.md ---\n我住在上海\n"


def test_editing_identity_overwrites_nothing_unseen(memoryd, daemon, script, folder):
    soul = daemon.home.soul
    editor = str(script("editor", f'echo mine > "$1"; echo theirs > "{soul}"'))
    soul.write_bytes("简短".encode("gbk"))
    assert "not UTF-8" in memoryd.fails("identity", "edit", "soul", EDITOR=editor)
    soul.unlink()
    complaint = memoryd.fails("identity", "edit", "soul", EDITOR=editor, TMPDIR=folder("tmp"))
    assert soul.read_text() == "theirs\n"
    assert Path(re.search(r"--text - < (.*)", complaint)[1]).read_text() == "mine\n"


def test_project_settings_are_shown_or_their_problem(memoryd, daemon, folder):
    Path(folder("shop/.dsh"), "memory.yml").write_text("inject:\n  max_entries: 5\n")
    assert re.search(r"inject\.max_entries +5\n", memoryd("project", "settings"))
    Path(folder("blog/.dsh"), "memory.yml").write_text("auto_sink: false\nscope: everywhere\n")
    broken = memoryd.run("project", "settings", cwd=folder("blog"))
    assert re.search(r"auto_sink +false\n", broken.stdout)
    assert "memory.yml" in broken.stderr
    assert "memory.yml" in memoryd("status", cwd=folder("blog"))


def test_status_gives_the_clocks_source_and_trust(memoryd, daemon):
    assert "from the local clock; this machine's clock is trusted" in memoryd("status")
    assert memoryd.json("status")["clock"]["source"] == "local"
