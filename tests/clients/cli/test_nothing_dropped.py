"""What the command does not keep whole, it says."""

import re

from support.talk import found


def test_advice_after_a_link_in_the_notes_index_is_kept(memoryd, client, scratch):
    notes = scratch / "user" / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", memoryd.cwd) / "memory"
    notes.mkdir(parents=True)
    (notes.parent / "s.jsonl").write_text(f'{{"type": "user", "cwd": "{memoryd.cwd}"}}\n')
    (notes / "deploy.md").write_text("Deploy with the blue script.")
    advice = [
        "[Deploy](deploy.md) — never on a Friday",
        "[部署](deploy.md)：先备份数据库",
        "[Lost](gone.md) rotate the logs weekly",
    ]
    (notes / "MEMORY.md").write_text("".join(f"- {line}\n" for line in [*advice, "[Deploy](deploy.md)"]))
    assert "MEMORY.md says nothing" in str(memoryd.json("import", str(notes)))
    assert set(found(client, cwd=memoryd.cwd)) == {*advice, "Deploy with the blue script."}


def test_a_soul_over_its_budget_is_said_to_be_cut(memoryd, client):
    client.set_settings({"prompt.soul_chars": 100})
    assert "last 50 characters" in memoryd("identity", "edit", "soul", "--text", "x" * 150)
    assert ["last 50 characters" in problem for problem in client.status().problems] == [True]
    assert "characters" not in memoryd("identity", "edit", "soul", "--text", "x" * 100)
    assert client.status().problems == []
