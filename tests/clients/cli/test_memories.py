import os
import re
import subprocess
from pathlib import Path

from support.daemon import MEMORYD


def test_remember_says_what_happened(memoryd, client):
    created = memoryd("remember", "The staging cache", "listens on port 6380", "--key", "cache")
    id = re.fullmatch(r"Created (\w{8}) \(fact, project\)\.\n", created)[1]
    stored = client.call("memory.get", id=id)
    assert stored["text"] == "The staging cache listens on port 6380"
    assert stored["origin"]["by"] == "person"

    text = "The staging cache listens on port 6381"
    assert memoryd("remember", text, "--key", "cache").startswith(f"Updated {id}")
    assert memoryd("remember", text).startswith(f"Merged into {id}")
    assert f"  {id}  {text}" in memoryd("remember", "The staging cache listens on port 6382")
    replacing = memoryd("remember", "缓存的密码是 Fake-Pw-123", "--replaces", id)
    assert f"It replaces {id}" in replacing
    assert "masked" in replacing
    assert "does not fit the prompt" in memoryd("remember", "Review every change. " * 60, "--pin", "core")


def test_remember_takes_every_field_and_windows_text_from_stdin(memoryd, client):
    fields = {"title": "发版", "kind": "lesson", "key": "release", "scope": "global", "group": "Ops"}
    fields |= {"importance": 5, "priority": 70, "pin": "base", "epistemic": "inferred"}
    flags = [f"--{name}={value}" for name, value in fields.items()]
    flags += ["-t", "ci", "-t", "发布", "--cue", "ship", "--about-user", "--hidden", "--at", "2026-01-02"]
    written = memoryd.json("remember", "-", *flags, stdin="\ufeff先跑检查\r\n再清缓存\r\n".encode())
    expected = fields | {"text": "先跑检查\n再清缓存", "tags": ["ci", "发布"], "cues": ["ship"]}
    expected |= {"about_user": True, "hidden": True, "at": "2026-01-02T00:00:00Z"}
    stored = client.call("memory.get", id=written["id"])
    assert {name: stored[name] for name in expected} == expected


def test_bad_input_is_named_and_starts_no_daemon(memoryd, home, monkeypatch):
    monkeypatch.delenv("MEMORYD_AUTOSTART")
    assert "not UTF-8" in memoryd.fails("remember", "-", stdin="缓存".encode("gbk"))
    assert "not UTF-8" in memoryd.fails("remember", "缓存".encode("gbk"))
    assert "--importance" in memoryd.fails("remember", "text", "--importance", "9")
    assert "--all" in memoryd.fails("list", "--all", "--project", "shop", code=2)
    assert "preference, env" in memoryd.fails("list", "--kind", "nope", code=2)
    assert "four characters" in memoryd.fails("show", "ab")
    assert not home.root.exists()


def test_recall_and_list_stay_in_the_project_unless_asked(memoryd, write, client, folder):
    def ids(*arguments):
        return {hit["id"] for hit in memoryd.json(*arguments)["hits"]}

    lesson = write("发版前先跑ruff检查再清理缓存", kind="lesson", tags=["ci"])
    old = write("缓存在周五清理", at="2020-01-01")
    episode = write("今天清理了缓存", kind="episode")
    foreign = write("博客的缓存在 CDN 上", cwd=folder("blog"))
    assert ids("recall", "缓存", "--no-touch") == {lesson, old, episode}
    assert client.call("memory.get", id=lesson)["recalls"] == 0
    assert ids("recall", "缓存", "--project", "../blog") == {foreign}
    assert ids("list") == {lesson, old}
    assert ids("list", "--kind", "episode", "--kind", "lesson", "--since", "2021-01-01") == {lesson, episode}
    assert re.search(rf"{foreign[:8]} .* blog +博客的缓存在 CDN 上\n", memoryd("list", "--all"))
    assert "--offset 1" in memoryd.run("list", "-n", "1").stderr
    assert "smaller --offset" in memoryd.run("list", "--offset", "9").stderr
    nothing = memoryd.run("recall", "缓存", "--tag", "absent")
    assert (nothing.stdout, nothing.stderr) == ("", "Nothing matches. --all looks in every project.\n")


def test_show_finds_a_message_too(memoryd, client):
    messages = [{"role": "user", "text": "Where is the\nzeppelin?"}]
    client.call("turn.record", turns=[{"session": "s", "seq": 1, "cwd": memoryd.cwd, "messages": messages}])
    row = memoryd("recall", "zeppelin").splitlines()[1]
    assert row.endswith("user: Where is the zeppelin?")
    assert memoryd("show", row[:8]).endswith("\n\nWhere is the\nzeppelin?\n")
    assert "memoryd list" in memoryd.fails("show", "00000000")


def test_stored_text_is_shown_and_never_obeyed(memoryd, write, client):
    id = write("[bold]a[/nope] :smile: \x1b[2J \x9b \u202eevil", title="\x1b]0;title\x07")
    for shown in (memoryd("list"), memoryd("show", id[:4])):
        assert "[bold]a[/nope] :smile:" in shown
        assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert memoryd.json("show", id)["text"] == client.call("memory.get", id=id)["text"]


def test_a_closed_pipe_is_quiet(memoryd, write):
    write("One row is enough")
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([MEMORYD, "list"], stdout=writer, stderr=subprocess.PIPE, cwd=memoryd.cwd)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    closed = subprocess.run(
        ["sh", "-c", '"$0" list <&- >&-', MEMORYD], stderr=subprocess.PIPE, cwd=memoryd.cwd
    )
    assert (closed.returncode, closed.stderr) == (0, b"")


def test_forget_and_restore(memoryd, write, client):
    first, second = write("CI runs on Jenkins"), write("周五不发布")
    memoryd.fails("forget", first, "00000000")
    assert client.call("memory.get", id=first)["state"] == "active"
    assert memoryd("forget", first[:8], second).splitlines() == [
        f"Forgot {first[:8]}: CI runs on Jenkins",
        f"Forgot {second[:8]}: 周五不发布",
    ]
    assert memoryd.json("restore", first)["memories"][0]["state"] == "active"
    assert "[archived] 周五不发布" in memoryd("list", "--include-archived")


def test_edit_changes_only_the_given_fields(memoryd, write):
    id = write("Use pnpm", title="Tools", tags=["js"], key="manager", hidden=True)
    edited = memoryd.json("edit", id[:8], "--importance", "5", "--tag", "", "--key", "", "--no-hidden")
    expected = {
        "text": "Use pnpm",
        "title": "Tools",
        "importance": 5,
        "tags": [],
        "key": None,
        "hidden": False,
    }
    assert {name: edited[name] for name in expected} == expected
    assert "EDITOR" in memoryd.fails("edit", id)


def test_edit_opens_the_editor_and_leaves_no_file(memoryd, write, client, script, folder):
    id = write("Use pnpm")
    editor = script("editor", 'echo "$1" >> "$2"')
    assert "unchanged" in memoryd("edit", id, EDITOR="true", TMPDIR=folder("tmp"))
    assert "version 2" in memoryd("edit", id, EDITOR=f"{editor} 不要用npm", TMPDIR=folder("tmp"))
    assert client.call("memory.get", id=id)["text"] == "Use pnpm\n不要用npm"
    assert os.listdir(folder("tmp")) == []


def test_a_conflict_keeps_both_texts(memoryd, write, client, script, folder):
    id = write("Use pnpm")
    editor = script("editor", f'echo "Use bun" > "$1"; "{MEMORYD}" edit {id} --text "Use yarn" > /dev/null')
    complaint = memoryd.fails("edit", id, EDITOR=str(editor), TMPDIR=folder("tmp"))
    assert "changed meanwhile" in complaint
    assert client.call("memory.get", id=id)["text"] == "Use yarn"
    command, kept = re.search(r"To save it: memoryd (.*) < (.*)", complaint).groups()
    assert memoryd.json(*command.split(), stdin=Path(kept).read_bytes())["text"] == "Use bun"


def test_reindex(memoryd, write):
    write("The cache is on port 6380")
    assert memoryd("reindex").startswith("Indexed 1 ")
    assert "6380" in memoryd("recall", "cache")
