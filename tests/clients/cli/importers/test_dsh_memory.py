import sqlite3
from contextlib import closing

import pytest

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.plugins import finding
from memoryd_cli.importers.source import stable_id
from support.plugin_stores import (
    check,
    exported,
    files,
    import_with_care,
    insert,
    iso,
    memory_db,
    memory_row,
    ms,
    undo,
)

PLUGIN = "dsh-memory"
OLD, NEW = "The API listens on 8080.", "The API listens on 8081."


def full_store(path):
    used = {"window_freq": 4, "window_start": ms(2), "session_id": "s1", "epistemic": "inferred"}
    correction = {"memory_id": "a", "old_content": OLD, "new_content": NEW}
    said = {"session_id": "s1", "turn": 3, "ts": ms(4), "source_text": "We go with Redis, as it is there."}
    episode = {"session_id": "s1", "ts": ms(4), "tools_used": '["bash", "read"]'}
    return memory_db(
        path,
        memories=[
            memory_row("a", NEW, kind="env", tier=0, importance=4, topic="部署", **used),
            memory_row("b", "用户住在杭州", layer="user", tier=0),
            memory_row("c", "Never deploy on Fridays.", kind="lesson", tier=0, session_id="lesson-promote"),
            memory_row("d", "The wiki is on the old host.", archived=1, archived_at=ms(5)),
            memory_row("e", "Staging is down.", archived=1, archived_at=ms(5)),
            memory_row("f", None),
        ],
        episodes=[episode | {"id": "p", "summary": "Moved billing to Redis.", "created": ms(5)}],
        failure_memories=[correction | {"corrected_at": ms(2)}],
        lesson_drafts=[correction | {"drafted_at": ms(2), "draft_count": 2}],
        memory_drafts=[
            said | {"signal": "decision_made", "draft": "We go with Redis.", "reason": "a choice"},
            said | {"signal": "user_confirm", "draft": "Tabs, please.", "status": "discarded"},
        ],
        # The second was added again after its deletion, under the same hash.
        forget_deleted=[
            {"ts": ms(6), "memory_id": "x", "content": "CI runs on Travis.", "topic": "ci", "importance": 2},
            {"ts": ms(0), "memory_id": "c", "content": "Never deploy on Fridays.", "reason": "manual-delete"},
        ],
        forget_deleted_episodes=[episode | {"episode_id": "q", "summary": "Tried Memcached."}],
        forget_runs=[{"ts": ms(5), "decisions": '["demote:a", "archive:d"]', "status": "ok"}],
    )


def test_every_field_carries_over(memoryd, client, scratch):
    path = full_store(scratch / "旧 记忆?#" / "memory.db")
    path.with_name("soul.md").write_bytes("\ufeff先给结论。\r\nBe brief.".encode())
    path.with_name("user.md").touch()
    run, report = import_with_care(memoryd, client, path)
    assert report["counts"] == {"memory": {"created": 9}, "draft": {"created": 3}, "entry": {"skipped": 1}}
    assert client.call("identity.get")["soul"].strip() == "先给结论。\nBe brief."

    def memory(id, **expected):
        return check(client, (PLUGIN, "memory", id), scope="global", **expected)

    times = {"created_at": iso(1), "updated_at": iso(2), "used_at": iso(3), "window_start": iso(2)}
    env = memory(
        "a", text=NEW, kind="env", group="部署", importance=4, epistemic="inferred", recalls=4, **times
    )
    assert (env["pin"], env["deliberate"], env["origin"]["session"]) == ("core", {}, "s1")
    memory("b", about_user=True, kind="note", group="general", deliberate={})
    lesson = memory("c", kind="lesson", pin="core", deliberate={"pin": "agent"})
    assert (lesson["origin"]["session"], lesson["origin"]["reason"]) == (None, "lesson-promote")
    memory("d", state="archived", archive_reason="cold", archived_at=iso(5), pin=None)
    memory("e", state="archived", archive_reason="forgotten")
    episode = {"kind": "episode", "level": "session", "group": "Conversations", "scope": "global"}
    check(
        client,
        (PLUGIN, "episode", "p"),
        **episode,
        at=iso(4),
        created_at=iso(5),
        tags=["tool:bash", "tool:read"],
    )

    stored = {each["id"]: each for each in exported(client, "memory")}
    assert [(each["at"], each["before"]) for each in stored[env["id"]]["history"]] == [
        (iso(2), {"text": OLD})
    ]
    assert {each["text"]: each["deleted_at"] for each in stored.values() if "deleted_at" in each} == {
        "CI runs on Travis.": iso(6),
        "Never deploy on Fridays.": iso(0),
        "Tried Memcached.": iso(4),
    }
    lesson, decision, discarded = exported(client, "draft")
    assert lesson.items() >= {"state": "awaiting", "about": [env["id"]], "original": OLD, "count": 2}.items()
    assert decision.items() >= {"signal": "decision", "session": "s1", "turn": 3, "at": iso(4)}.items()
    assert discarded["state"] == "discarded"
    assert [each["text"] for each in client.call("draft.list", cwd=memoryd.cwd)["drafts"]] == [
        "We go with Redis."
    ]
    assert NEW in str(client.call("prompt.sections", session="new", cwd=memoryd.cwd))
    undo(memoryd, client, run)


def test_the_wal_of_a_running_plugin_is_read_and_left_alone(scratch):
    path = memory_db(scratch / "live" / "memory.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        insert(db, "memories", memory_row("a", "Only in the WAL."))
        before = files(path.parent)
        assert b"Only in the WAL." not in before[path]
        [source] = finding.recognise(path.parent)
        assert [record.text for record in source.records] == ["Only in the WAL."]
        assert files(path.parent) == before


def test_a_backup_with_an_older_layout_gives_the_same_ids(scratch):
    path = memory_db(scratch / "dsh-memory-backup-20260901000000.db", memories=[memory_row("a", NEW)])
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            "DROP TABLE lesson_drafts; DROP TABLE memory_drafts; DROP TABLE forget_deleted_episodes;"
            "ALTER TABLE memories DROP window_freq; ALTER TABLE memories DROP archived_at;"
            "CREATE TABLE identity_meta (key TEXT)"
        )
    path.with_name("user.md").write_text("Some other file.")
    [source] = finding.recognise(path)
    assert [record.id for record in source.records] == [stable_id(PLUGIN, "memory", "a")]
    assert source.identity == {}


def test_an_identity_file_can_be_named_by_itself(scratch):
    user = memory_db(scratch / "memory.db").with_name("user.md")
    user.write_text("住在杭州")
    assert finding.recognise(user)[0].identity == {"user": "住在杭州"}
    user.write_bytes("住在杭州".encode("gbk"))
    with pytest.raises(CommandError, match=r"user\.md is not UTF-8"):
        finding.recognise(user)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[:50],
        lambda data: data[:-100],
        lambda data: data[:-4096],
        lambda data: data[:4096] + b"\xff" * 4096 + data[8192:],
    ],
)
def test_a_damaged_database_is_refused_before_any_record(scratch, spoil):
    path = full_store(scratch / "memory.db")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(CommandError, match=f"{path} is damaged or cut short"):
        finding.recognise(path)


def test_an_unknown_layout_is_refused_and_a_foreign_database_is_not_claimed(scratch):
    path = memory_db(scratch / "memory.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("ALTER TABLE memories RENAME content TO body")
        with pytest.raises(CommandError, match="the table memories lacks content"):
            finding.recognise(path)
        db.execute("DROP TABLE episodes")
        assert finding.recognise(path) == []
