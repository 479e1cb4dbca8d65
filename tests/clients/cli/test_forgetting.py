import json
import re

from support.talk import record


def test_a_pass_is_forecast_run_and_undone(memoryd, write, client):
    old = write("The zeppelin docks at pier nine", kind="note", at="2020-01-01", by="agent")
    edited = write("周五不发布新版本", kind="note", at="2020-01-01", by="agent")
    fresh = write("The staging cache listens on port 6380", kind="note", by="agent")
    assert {step["id"] for step in memoryd.json("forget", "--dry-run")["steps"]} == {old, edited}
    assert re.search(rf"{fresh[:8]} .* archive +The staging", memoryd("forget", "--forecast", "3650"))
    assert re.search(r"if unused +archive on \d{4}-", memoryd("show", fresh))

    run = re.match(r"Run (\w+) is done", memoryd("forget", "--run"))[1]
    assert "1 archived memory matches" in memoryd.run("recall", "zeppelin").stderr
    assert re.search(rf"{run} .* forget +done", memoryd("runs"))
    assert re.search(rf"{old[:8]} .*zeppelin", memoryd("runs", run))
    client.call("memory.update", id=edited, importance=4)
    assert re.search(rf"Spared.*{edited[:8]}", memoryd("undo", run))
    assert client.call("memory.get", id=old)["state"] == "active"
    assert re.search(rf"{run} +state: active -> archived", memoryd("history", old))
    assert "memoryd runs" in memoryd.fails("undo", "00000000")


def test_a_held_run_fails_with_its_reason(memoryd, client):
    client.call("settings.set", values={"forget.enabled": False})
    held = memoryd.run("forget", "--run", "--json", code=1)
    run = json.loads(held.stdout)
    assert run["state"] == "held"
    assert run["reason"].rstrip(".") in held.stderr


def test_delete_history_and_restore(memoryd, write, client):
    id, personal = write("Use pnpm"), write("I live in Lyon", about_user=True)
    client.call("memory.update", id=id, text="Use bun", tags=["js"], reason="it is faster")
    said = memoryd("delete", id[:8], personal)
    assert f"Deleted {id[:8]}" in said
    assert f"Archived {personal[:8]}" in said
    assert re.search(rf"{id[:8]} .*Use bun\n", memoryd("list", "--deleted"))
    assert re.search(r"person +- +text: Use bun; tags: none -> js \(it is faster\)", memoryd("history", id))
    assert memoryd("restore", id[:8]) == f"Restored {id[:8]}: Use bun\n"
    assert memoryd("restore", id, "--version", "1").endswith(": Use pnpm\n")
    assert "memoryd history" in memoryd.fails("restore", id, "--version", "99")


def test_an_unclear_request_starts_no_daemon(memoryd, home, monkeypatch):
    monkeypatch.delenv("MEMORYD_AUTOSTART")
    assert "exactly one" in memoryd.fails("forget", "3fa8", "--dry-run", code=2)
    assert "exactly one" in memoryd.fails("erase", "--project", "", "--yes", code=2)
    assert "only with" in memoryd.fails("list", "--deleted", "--tag", "ci", code=2)
    assert not home.root.exists()


def test_a_message_that_recall_showed_can_be_forgotten_deleted_and_erased(memoryd, client):
    record(client, "s", 1, "The zeppelin docks at pier nine", cwd=memoryd.cwd)
    hit = memoryd.json("recall", "zeppelin")["hits"][0]
    id = hit["id"][:8]
    for command in ("forget", "delete"):
        assert "zeppelin" in memoryd(command, id)
        assert memoryd.json("recall", "zeppelin")["hits"] == []
        assert "Restored" in memoryd("restore", id)
    assert "messages 1" in memoryd("erase", id, "--yes")
    assert "no memory" in memoryd.fails("restore", id)
