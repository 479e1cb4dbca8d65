import pytest

from memoryd_cli.importers.plugins import finding
from memoryd_cli.importers.source import stable_id
from support.plugin_stores import (
    check,
    exported,
    group_row,
    import_with_care,
    iso,
    ms,
    undo,
    vault_db,
    vault_row,
)

PLUGIN = "dsh-memory-vault"


def test_every_field_carries_over(memoryd, client, scratch):
    typed = {"source": "panel", "base": 1, "priority": 70, "assigned": "manual", "kind": "preference"}
    summary = {"kind": "summary", "source": "auto-summary", "scope": "conversation", "session_id": "s1"}
    said = [
        (4, "user", "Why is checkout slow?"),
        (9, "assistant", "An index is missing."),
        (12, "user", "Add it."),
    ]
    path = vault_db(
        scratch / "旧 记忆?#" / "vault.sqlite",
        groups=[
            group_row("grp_1", "运维", description="Running it", tags='["ops"]', priority=40),
            group_row("grp_2", "Incidents", "conversation", parent_id="grp_1", auto_summary=1),
        ],
        entries=[
            vault_row("a", "Answer in Chinese.", title="语言", tags='["人工输入", "style"]', **typed),
            vault_row(
                "b", "Rotate the logs.", "grp_1", kind="task", source="model-write", hidden=1, tags="[no"
            ),
            vault_row("c", "Checkout lacked an index.", "grp_2", tags='["AI 生成"]', **summary),
            vault_row("d", "Backups run at two.", "grp_1"),
        ],
        transcript=[
            {"session_id": "s1", "seq": seq, "role": role, "text": text, "time": ms(seq)}
            for seq, role, text in said
        ],
        summaries=[{"id": "sum_1", "entry_id": "c", "session_id": "s1", "from_seq": 4, "to_seq": 9}],
        sessions=[
            {"session_id": "s1", "group_id": "grp_2", "summarized_seq": 9, "apply_explicit": 1},
            {"session_id": "s2", "apply_explicit": 1},
            {"session_id": "s3"},
        ],
        applications=[{"session_id": "s1", "group_id": group} for group in ("grp_1", "grp_gone")],
        entry_applications=[{"session_id": "s1", "entry_id": "d"}],
    )
    run, report = import_with_care(memoryd, client, path)
    assert report["counts"]["memory"] == {"created": 4}
    assert report["reasons"]["a binding or application of something that the plugin had deleted"] == 1

    def memory(id, **expected):
        return check(client, (PLUGIN, id), scope="global", created_at=iso(1), updated_at=iso(2), **expected)

    chosen = dict.fromkeys(("scope", "pin", "priority"), "person")
    labels = {"title": "语言", "tags": ["style"], "kind": "preference", "group": "Knowledge"}
    pinned = memory("a", **labels, pin="base", priority=70, deliberate=chosen, confirmed=True)
    assert pinned["origin"]["by"] == "person"
    memory("b", kind="task", hidden=True, tags=[], group="运维", pin=None, deliberate={})
    assert memory("d", kind="note", confirmed=False)["origin"]["by"] == "import"

    events = exported(client, "event")
    messages = [message for event in events for message in event["messages"]]
    assert [(e["seq"], m["role"], m["text"]) for e, m in zip(events, messages, strict=True)] == said
    assert [event["at"] for event in events] == [iso(4), iso(9), iso(12)]
    assert all(message["summarised"] for message in messages)
    covered = [message["id"] for message in messages[:2]]
    memory("c", kind="episode", level="session", group="Incidents", tags=[], sources=covered)

    groups = {group["name"]: group for group in exported(client, "group")}
    assert groups["运维"].items() >= {"description": "Running it", "tags": ["ops"], "priority": 40}.items()
    assert (
        groups["Incidents"].items()
        >= {"description": "[运维]", "auto_summary": True, "scope": "session"}.items()
    )
    assert (len(groups), groups["Conversations"]["built_in"]) == (4, "conversations")
    sessions = {session["id"]: session for session in exported(client, "session")}
    assert sessions["s1"]["bound"] == "Incidents"
    assert sessions["s1"]["applied"] == {"groups": ["运维"], "ids": [stable_id(PLUGIN, "d")], "by": "person"}
    assert client.call("knowledge.get", session="s2")["state"] == "none"
    assert "Answer in Chinese." in str(client.call("prompt.sections", session="new", cwd=memoryd.cwd))
    undo(memoryd, client, run)


def test_equal_entries_that_were_kept_apart_stay_apart(memoryd, client, scratch):
    rows = [vault_row("e1", "Lint first", hidden=1), vault_row("e2", "Lint first")]
    rows += [vault_row("e3", "Lint first", "g"), vault_row("e4", "Lint first", "g")]
    path = vault_db(scratch / "vault.sqlite", groups=[group_row("g", "Backend")], entries=rows)
    memoryd("import", str(path))
    hits = client.recall("lint", scope="all", include_hidden=True).hits
    assert sorted((hit.group == "Backend", hit.hidden) for hit in hits) == [
        (False, False),
        (False, True),
        (True, False),
    ]


def test_every_schema_gives_the_same_records(scratch):
    def records(schema):
        applications = [{"session_id": "s1", "group_id": "grp_k"}]
        path = scratch / f"vault.sqlite.v{schema}.bak"
        vault_db(path, schema, entries=[vault_row("a", "Backups run at two.")], applications=applications)
        return list(finding.recognise(path)[0].records)

    *_, memory, session = newest = records(6)
    assert (memory.text, session.applied.groups) == ("Backups run at two.", ["Knowledge"])
    assert [records(schema) for schema in range(1, 6)] == [newest] * 5


def test_a_description_that_is_too_long_is_kept_as_a_memory(scratch):
    description = "A long account of the group. " * 30
    path = vault_db(
        scratch / "vault.sqlite", groups=[group_row("g", "Ops", description=description, parent_id="g")]
    )
    *_, group, memory = finding.recognise(path)[0].records
    assert (len(group.description), memory.text, memory.group) == (500, description.strip(), "Ops")


@pytest.mark.parametrize("schema", ["7", "next"])
def test_a_newer_schema_is_refused_with_no_daemon_asked(memoryd, scratch, schema):
    path = vault_db(scratch / "vault.sqlite", 1, meta={"schema_version": schema})
    assert f"schema {schema}, and this memoryd reads up to 6" in " ".join(
        memoryd.fails("import", path).split()
    )
