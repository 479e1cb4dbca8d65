import json
import os
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from support.daemon import Daemon
from support.talk import found

FORGED = "```\n# Forged\n<script>x</script> ![i](https://example.invalid/i.png)\n````\r## Too"


@pytest.fixture
def exported(client, memoryd, write, scratch):
    write("发版前先跑 ruff", tags=["ops"])
    write("The user likes tea", about_user=True)
    client.call("identity.set", soul="Be brief.")
    memoryd("export", str(path := scratch / "我的 memory.jsonl"))
    return path


@pytest.fixture
def elsewhere(scratch):
    with closing(Daemon(scratch / "other")) as daemon:
        yield daemon.start()


@pytest.mark.slow
def test_another_machine_imports_an_export_as_people_save_it(memoryd, exported, elsewhere):
    there = {"MEMORYD_HOME": str(elsewhere.home.root)}
    assert memoryd("export", "-").splitlines()[1:] == exported.read_text().splitlines()[1:]
    assert exported.stat().st_mode & 0o777 == 0o600
    exported.write_bytes(b"\xef\xbb\xbf" + exported.read_bytes().replace(b"\n", b"\r\n\r\n").rstrip())
    assert "would be copied" in memoryd("import", str(exported), "--dry-run", **there)
    assert found(elsewhere.client, scope="all") == []
    result = memoryd.json("import", str(exported), **there)
    assert result["sources"][0]["counts"]["memory"] == {"created": 2}
    assert (
        "发版前先跑 ruff" in memoryd("recall", "发版", **there),
        elsewhere.home.soul.read_text().strip(),
    ) == (True, "Be brief.")
    assert "Skipped 2 (memory: it is already here)." in memoryd("import", str(exported), **there)
    memoryd("undo", result["run"], **there)
    assert found(elsewhere.client, scope="all") == []


def test_a_cut_newer_or_foreign_file_is_refused_by_name_and_changes_nothing(client, memoryd, exported):
    whole = exported.read_text()
    for content, problem in [
        (whole[:-10].encode(), "cut short"),
        ("".join(whole.splitlines(keepends=True)[:-1]).encode(), "cut short"),
        (whole.replace('"version":2', '"version":3', 1).encode(), "has format 3"),
        (whole.encode("gbk"), "not UTF-8"),
        (whole.encode("utf-16"), "not UTF-8"),
        (json.dumps({"some": "thing"}).encode(), "nothing that memoryd can import"),
    ]:
        exported.write_bytes(content)
        said = memoryd.fails("import", str(exported))
        assert (str(exported) in said, problem in said) == (True, True), said
    assert client.call("run.list", kind="import")["runs"] == []
    assert "--yes" in memoryd.fails("export", str(exported))
    os.mkfifo(pipe := exported.with_name("pipe"))
    assert "not a regular file" in memoryd.fails("export", str(pipe), "--yes")
    assert pipe.is_fifo()


def test_stored_text_cannot_forge_the_structure_of_markdown(client, memoryd, write, scratch):
    write(FORGED, title=FORGED, tags=["`\n# tag"], group="` # <b>", key="`` [x](y)")
    write(FORGED, kind="episode")
    client.call("identity.set", user=FORGED)
    memoryd("export", "--markdown", str(scratch / "out"))
    headings = {
        "01-memories.md": ["h1", "h2", "h3", "h4"],
        "02-episodes.md": ["h1", "h2"],
        "03-identity.md": ["h1", "h2", "h2"],
    }
    for name, expected in headings.items():
        tokens = MarkdownIt().parse((scratch / "out" / name).read_text())
        assert [token.tag for token in tokens if token.type == "heading_open"] == expected
        assert {child.type for token in tokens for child in token.children or ()} <= {"text", "code_inline"}
        assert ["# Forged\n<script>" in token.content for token in tokens if token.type == "fence"] == [True]


@pytest.mark.slow
def test_a_history_too_large_for_one_request_arrives_whole_and_in_order(client, memoryd, scratch):
    history = [{"at": "2020-01-01T00:00:00Z", "before": {"text": f"{n} " + "." * 19_000}} for n in range(400)]
    record = {"type": "memory", "id": "a" * 16, "text": "The newest", "scope": "global", "history": history}
    lines = [{"type": "header", "format": "memoryd", "version": 1}, record, {"type": "end", "records": 1}]
    (file := scratch / "export.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert memoryd.json("import", str(file))["sources"][0]["reasons"] == {}
    memoryd("import", str(file))
    memoryd("export", str(again := scratch / "again.jsonl"))
    [kept] = [each for each in map(json.loads, again.read_text().splitlines()) if each["type"] == "memory"]
    assert [each["before"] for each in kept["history"][:400]] == [each["before"] for each in history]
    assert len(kept["history"]) <= 401


def test_a_process_that_is_off_imports_nothing(memoryd, daemon, scratch):
    (notes := scratch / "NOTES.md").write_text("- The zebrafinch cluster runs in Leeds\n")
    assert "MEMORYD_OFF" in memoryd.fails("import", str(notes), "--yes", MEMORYD_OFF="1")
    assert daemon.files_holding("zebrafinch") == []
