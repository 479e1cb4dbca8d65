import json
import os
import subprocess
from pathlib import Path

import pytest
import zstandard

from memoryd_cli.importers import dsh_logs
from memoryd_protocol.events import Step
from support.daemon import eventually
from support.dsh import PLUGIN, call, harness
from support.talk import drafts, found, turns

SESSION = "0b1f6c1e-5a52-4d0c-9d55-3f0c2a7e9b11"
NEW_YEAR_MS = 1_767_225_600_000


def said(turn):
    return [(each["role"], each["text"], each["ref"]) for each in turn["messages"] if each["role"] != "steps"]


def steps(turn):
    return "\n".join(each["text"] for each in turn["messages"] if each["role"] == "steps")


@pytest.mark.slow
def test_a_log_of_the_real_dsh_gives_the_turns_that_the_plugin_published(client, memoryd, model, git):
    client.set_settings({"summary.mode": "off"})
    Path(memoryd.cwd, "AGENTS.md").write_text("Indent with tabs.")
    git(memoryd.cwd, "init", "-q", "-b", "ports")
    model.script += [call("read", file_path="nowhere.txt")]
    model.script += [call("read", file_path=f"{memoryd.cwd}/AGENTS.md")]
    model.script += [call("memory_recall", query="port"), "It is 8080.", "不客气。"]
    with harness(model, memoryd.cwd) as dsh:
        dsh.run("Which port?", session_id="s")
        dsh.run("谢谢", session_id="s")
        eventually(lambda: len(turns(client)) == 2)
    live = turns(client)
    logs = f"{os.environ['DSH_HOME']}/sessions"
    assert memoryd.json("import", logs)["sources"][0]["counts"] == {"event": {"skipped": 2}}

    # The same log under another id, to compare what is stored.
    [log] = Path(logs).rglob("*.zstd")
    with zstandard.open(log, "rt", encoding="utf-8") as file:
        Path(memoryd.cwd, "copy.jsonl").write_text(file.read().replace('"id":"s"', '"id":"copy"', 1))
    memoryd("import", "copy.jsonl")
    imported = [turn for turn in turns(client) if turn["session"] == "copy"]
    for ours, theirs in zip(imported, live, strict=True):
        assert (said(ours), steps(ours)) == (said(theirs), steps(theirs))
        for field in ("seq", "at", "agent", "project", "tools", "digest"):
            assert ours.get(field) == theirs.get(field)
    assert imported[0]["tools"] == ["read", "memory_recall"]
    assert live[0]["branch"] == "ports"
    missing, error, present = steps(live[0]).split("\n")
    assert (missing, error[:9], present) == ("read nowhere.txt", "  failed:", "read AGENTS.md")


def text(words):
    return [{"type": "text", "text": words}]


def dsh_turn(question):
    return [
        ("turn/start", {}),
        ("user/message", {"source": {"kind": "user"}, "content": text(question)}),
        ("user/message", {"source": {"kind": "memory"}, "content": text("injected")}),
        ("assistant/message", {"message": {"content": text("Done.")}}),
        ("turn/end", {}),
    ]


def write_log(path, events, **header):
    lines = [{"type": "session", "version": 4, "id": path.parent.name, "createdAt": NEW_YEAR_MS} | header]
    lines += [
        {"type": sort, "seq": seq, "time": NEW_YEAR_MS + seq * 1000, "data": data}
        for seq, (sort, data) in enumerate(events)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(zstandard.compress(json.dumps(line).encode() + b"\n") for line in lines))
    return path


def test_the_plugin_and_the_importer_read_a_shells_results_alike(scratch):
    noise, error = "compiling\n" * 30, "error: linker `cc` not found"
    results = {
        "cargo build": f"{noise}[stderr]\n\x1b[31m{error}\x1b[0m\n{noise}[exit code: 101]",
        "cargo build 2>&1 | tail -2": f"compiling\n{error}\n",
        "cat build.log | tail -1": error,
        "cat > a <<'END'\nzebra\nEND\nprintf 'one\nzebra' > b": "(no output)",
        "sleep 900": "(no output)\n[killed by signal: SIGINT]",
    }
    calls = [{"callId": each, "name": "bash", "arguments": json.dumps({"command": each})} for each in results]
    events = [("tool/call", each) for each in calls]
    events += [
        ("tool/result", {"message": {"toolCallId": id, "content": text(said)}})
        for id, said in results.items()
    ]
    *begun, end = dsh_turn("Build it")
    [turn] = dsh_logs.records(write_log(scratch / "s/session.v4.jsonl.zstd", [*begun, *events, end]))
    program = f"""
        const steps = new (await import("{PLUGIN.with_name("steps.js").as_uri()}")).Steps();
        for (const call of {json.dumps(calls)}) steps.call(call);
        for (const [id, text] of Object.entries({json.dumps(results)})) steps.finish(id, text, false);
        console.log(JSON.stringify(steps.taken()));
    """
    live = json.loads(subprocess.check_output(["node", "--input-type=module", "-e", program]))
    assert [Step(**each) for each in live] == turn.steps
    assert [(each.command, each.failed, each.error) for each in turn.steps] == [
        ("cargo build", True, error),
        ("cargo build 2>&1 | tail -2", True, f"compiling\n{error}"),
        ("cat build.log | tail -1", False, ""),
        ("cat > a <<'END'; printf '…' > b", False, ""),
    ]


def test_dsh_forks_sub_agents_old_formats_and_a_torn_end(client, memoryd, scratch):
    root, name, cwd = scratch / "会话 logs", "session.v4.jsonl.zstd", memoryd.cwd
    seed = ("session/end-seed", {"inherited": True})
    compaction = ("compaction/summary", {"summary": text("We chose Postgres.")})
    forked = [*dsh_turn("grandparent's"), seed, *dsh_turn("parent's"), seed, *dsh_turn("own"), compaction]
    write_log(root / "fork" / name, forked, cwd=cwd, isSeeded=True)
    write_log(root / "fork" / "session.jsonl.zstd", dsh_turn("before the upgrade"), cwd=cwd, version=0)
    write_log(root / "helper" / name, dsh_turn("delegated"), cwd=cwd, origin="subagent")
    old = [*dsh_turn("parent's"), *dsh_turn("old")]
    write_log(root / "old" / "session.jsonl.zstd", old, cwd=cwd, version=0, seedLength=5)
    torn = write_log(root / "torn" / name, [*dsh_turn("whole"), *dsh_turn("torn")], cwd=cwd)
    torn.write_bytes(torn.read_bytes()[:-9])

    [report] = memoryd.json("import", str(root))["sources"]
    assert report["reasons"]["it is a sub-agent's log"] == report["reasons"]["a turn has not ended"] == 1
    assert [(turn["session"], turn["seq"], turn["at"], said(turn)) for turn in turns(client)] == [
        ("fork", 16, "2026-01-01T00:00:16Z", [("user", "own", "13"), ("assistant", "Done.", "15")]),
        ("old", 9, "2026-01-01T00:00:09Z", [("user", "old", "6"), ("assistant", "Done.", "8")]),
        ("torn", 4, "2026-01-01T00:00:04Z", [("user", "whole", "1"), ("assistant", "Done.", "3")]),
    ]
    [kept] = client.call("recall", cwd=cwd, tags=["compaction"], include_archived=True)["hits"]
    assert (kept["text"], kept["at"]) == ("We chose Postgres.", "2026-01-01T00:00:17Z")
    assert (kept["kind"], kept["origin"]["session"]) == ("episode", "fork")

    newer = write_log(root / "newer" / name, [], version=5)
    assert f"{newer} is a dsh log of format 5" in memoryd.fails("import", str(root))


def test_a_claude_code_transcript(client, memoryd, scratch):
    def use(id, name):
        return {
            "type": "tool_use",
            "id": id,
            "name": name,
            "input": {"command": "make"} if name == "Bash" else {},
        }

    def result(id, failed):
        return {"type": "tool_result", "tool_use_id": id, "content": "output", "is_error": failed}

    entries = [
        ("user", "The parent's question", {"sessionId": "parent"}),
        ("user", "Copied by a fork", {"forkedFrom": {"sessionId": "parent"}}),
        ("user", "Caveat: local commands follow", {"isMeta": True}),
        ("user", "<command-name>/clear</command-name>\n<command-message>clear</command-message>", {}),
        ("user", "<local-command-stdout></local-command-stdout>", {}),
        ("user", [*text("<system-reminder>\nOld memories\n</system-reminder>"), *text("用哪个端口？")], {}),
        ("assistant", [{"type": "thinking", "thinking": "Hmm."}, use("a", "Read"), use("b", "Bash")], {}),
        ("user", [result("a", False), result("b", True)], {}),
        ("assistant", text("A sub-agent's words"), {"isSidechain": True}),
        ("assistant", text("Port 8080."), {}),
        ("user", "We settled on port 8080.", {"isCompactSummary": True}),
        ("user", text("[Request interrupted by user]"), {}),
        ("user", "<command-name>/review</command-name>\n<command-args>the cart</command-args>", {}),
        ("assistant", text("API Error: 529"), {"isApiErrorMessage": True}),
        ("assistant", text("It is sound."), {}),
        ("user", "好的", {}),
    ]
    lines = [{"type": "file-history-snapshot", "snapshot": {}}] + [
        {"type": role, "sessionId": SESSION, "cwd": memoryd.cwd, "uuid": f"u{n}", "gitBranch": "cart"}
        | {"timestamp": f"2026-01-01T00:00:{n:02}.000Z"}
        | flags
        | {"message": {"role": role, "content": content}}
        for n, (role, content, flags) in enumerate(entries)
    ]
    path = scratch / "项目 a" / f"{SESSION}.jsonl"
    path.parent.mkdir()
    whole = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    # Cut in the middle of the last character.
    path.write_bytes(whole.encode("utf-8-sig")[:-4])

    [report] = memoryd.json("import", str(path.parent))["sources"]
    assert report["reasons"] == {"a line is cut short or damaged": 1}
    first, second = turns(client)
    assert said(first) == [("user", "用哪个端口？", "u5"), ("assistant", "Port 8080.", "u9")]
    assert said(second) == [("user", "/review the cart", "u12"), ("assistant", "It is sound.", "u14")]
    assert (first["session"], first["agent"]) == (f"claude-code:{SESSION}", "claude-code")
    assert (first["seq"], first["at"], first["tools"]) == (
        NEW_YEAR_MS + 5000,
        "2026-01-01T00:00:09Z",
        ["Read"],
    )
    assert (steps(first), first["branch"]) == ("Bash $ make\n  failed: output", "cart")
    checkpoints = found(client, cwd=memoryd.cwd, tags=["compaction"], include_archived=True)
    assert checkpoints == ["We settled on port 8080."]
    assert "Port 8080." in found(client, "port", cwd=memoryd.cwd, sources=["messages"])

    path.write_text(whole)
    assert memoryd.json("import", str(path))["sources"][0]["counts"]["event"] == {"created": 1, "skipped": 2}
    path.write_text(whole, encoding="utf-16")
    assert f"{path} is not UTF-8" in memoryd.fails("import", str(path))


def test_a_queued_message_and_the_users_own_tags_are_kept_past_a_line_torn_in_a_character(
    client, memoryd, scratch
):
    def line(second, **fields):
        common = {"sessionId": SESSION, "cwd": memoryd.cwd, "timestamp": f"2026-01-01T00:00:0{second}Z"}
        return json.dumps(common | fields, ensure_ascii=False) + "\n"

    asked = "Why does this not render?\n<my-hook>你好</my-hook>"
    first = line(1, type="user", message={"content": asked})
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": "Leave billing alone"}
    rest = line(2, type="attachment", attachment=queued | {"commandMode": "task-notification"})
    rest += line(3, type="attachment", attachment=queued)
    torn = first.encode().partition("好".encode())[0] + "好".encode()[:1]
    (path := scratch / f"{SESSION}.jsonl").write_bytes(first.encode() + torn + first.encode() + rest.encode())
    assert memoryd.json("import", str(path))["sources"][0]["reasons"] == {"a line is cut short or damaged": 1}
    assert [turn["messages"][0]["text"] for turn in turns(client)] == [asked, "Leave billing alone"]
    path.write_bytes((rest + first).encode("gbk"))
    assert f"{path} is not UTF-8 at line 3" in memoryd.fails("import", str(path))


@pytest.mark.slow
def test_a_turn_imported_half_done_ends_with_its_steps_once_and_is_learned_from(client, memoryd, scratch):
    def run(id, command, output, failed):
        use = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": failed}
        return [("assistant", [use]), ("user", [result])]

    entries = [
        ("user", "Render the invoices"),
        *run("a", "sh render.sh invoices", "Error: no fonts were found", True),
        *run("b", "ls assets", "type", False),
        *run("c", "FONT_DIR=assets/type sh render.sh invoices", "", False),
        ("assistant", "They are ready."),
    ]
    lines = [
        {
            "type": role,
            "cwd": memoryd.cwd,
            "timestamp": f"2026-01-01T00:00:0{n}Z",
            "message": {"content": said},
        }
        for n, (role, said) in enumerate(entries)
    ]
    path = scratch / f"{SESSION}.jsonl"
    for length, outcome, count in (3, "created", 1), (5, "merged", 2), (3, "skipped", 2), (8, "merged", 3):
        path.write_text("\n".join(map(json.dumps, lines[:length])))
        assert memoryd.json("import", str(path))["sources"][0]["counts"]["event"] == {outcome: 1}
        turn = turns(client)[0]
        assert steps(turn).count("Bash $") == count
        learned = drafts(client, memoryd.cwd)
    assert [each["role"] for each in turn["messages"]] == ["user", "steps", "assistant"]
    assert any("FONT_DIR" in each for each in learned)
