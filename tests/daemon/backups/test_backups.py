import resource
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
import trio

from memoryd.actors.store import backups
from memoryd.storage.db import database
from memoryd_client import Client, MemorydError
from memoryd_protocol.local.home import Home
from support.daemon import eventually
from support.in_process import Clock, running_daemon, until
from support.talk import drafts, first_prompt, found, record, refusal


def sql(path, script):
    with closing(sqlite3.connect(path)) as db, db:
        return [row[0] for row in db.execute(script)]


def texts(path):
    return set(sql(path, "SELECT text FROM memories"))


def test_a_restore_brings_back_memories_settings_and_identity(daemon, client, scratch, folder):
    client.write("Deploys go through 蓝绿发布", pin="core")
    client.set_settings({"recall.auto_hits": 1})
    client.call("identity.set", soul="Be brief.")
    path = Path(client.call("backup.create", path=str(scratch / "我的 backup?.db"))["path"])
    assert path.stat().st_mode & 0o777 == 0o600
    saved = path.read_bytes()
    client.write("Deploys are frozen", pin="core")
    client.set_settings({"recall.auto_hits": 2})
    client.call("identity.set", soul="Be florid.", user="Likes tea.")
    daemon.home.off_list.write_text(f'["dir:{folder("secret")}"]')
    assert "frozen" in first_prompt(client, "open")

    replaced = client.call("backup.restore", path=str(path))

    prompt = first_prompt(client, "open")
    assert ("Be brief." in prompt, "蓝绿发布" in prompt, "frozen" in prompt) == (True, True, False)
    assert found(client, "deploys") == ["Deploys go through 蓝绿发布"]
    assert client.call("settings.get")["recall.auto_hits"] == 1
    assert not daemon.home.user.exists()
    assert refusal(client, "memory.write", text="x y", cwd=folder("secret"))[0] == "project_off"
    assert path.read_bytes() == saved
    assert client.call("backup.restore", path=replaced["backup"]["path"])["counts"]["memories"] == 2
    assert daemon.home.user.read_text() == "Likes tea."
    assert sql(daemon.home.database, "PRAGMA journal_mode") == ["wal"]


def test_each_write_during_a_restore_is_in_the_safety_backup_or_the_new_store(daemon, client):
    client.write("the original")
    path = client.call("backup.create")["path"]
    acknowledged, stop = [], threading.Event()
    failures = []

    def keep_writing(name):
        with Client(timeout=60) as own:
            try:
                while not stop.is_set():
                    own.write(text := f"{name} note {len(acknowledged)}")
                    acknowledged.append(text)
                    assert found(own, "original") == ["the original"]
            except Exception as error:
                failures.append(error)

    writers = [threading.Thread(target=keep_writing, args=(name,)) for name in "abc"]
    for writer in writers:
        writer.start()
    try:
        eventually(lambda: len(acknowledged) > 10)
        safety = client.call("backup.restore", path=path)["backup"]["path"]
        so_far = len(acknowledged)
        eventually(lambda: len(acknowledged) > so_far + 10)
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    assert failures == []
    assert all(actor["restarts"] == 0 for actor in client.call("status")["actors"].values())
    daemon.kill()
    before, after = texts(safety), texts(daemon.home.database)
    assert before & after == {"the original"}
    assert before | after == {"the original", *acknowledged}
    assert set(acknowledged[:10]) <= before
    assert sql(daemon.home.database, "PRAGMA integrity_check") == ["ok"]


def test_bad_files_are_refused_by_name_and_change_nothing(daemon, client, scratch):
    client.write("kept")
    good = Path(client.call("backup.create")["path"])
    whole = good.read_bytes()
    cases = [
        (whole[: len(whole) // 2], None, "is truncated"),
        (whole[:-1], None, "is truncated"),
        (b"", None, "is truncated"),
        (whole[:8192] + b"\xff" * 40_000 + whole[48_192:], None, "is damaged"),
        (b'{"type": "header"}\n', None, "is not a memoryd backup"),
        (b"", "CREATE TABLE memories (text)", "is not a memoryd backup"),
        (whole, "PRAGMA user_version = 999", "is from a newer memoryd"),
        (whole, "DROP TABLE reprieves", "lacks the table reprieves"),
        (whole, "ALTER TABLE drafts DROP COLUMN proposal", "has the wrong columns in drafts: proposal"),
    ]
    for n, (content, script, problem) in enumerate(cases):
        (path := scratch / f"bad{n}.db").write_bytes(content)
        if script:
            sql(path, script)
        with pytest.raises(MemorydError, match=f"{path} {problem}"):
            client.call("backup.restore", path=str(path))
    for path in (scratch, scratch / "missing", daemon.home.database):
        assert refusal(client, "backup.restore", path=str(path)) == ("refused", "path")
    assert refusal(client, "backup.restore", path=str(good), agent="dsh")[0] == "refused"
    assert refusal(client, "store.reset", agent="dsh")[0] == "refused"
    assert refusal(client, "backup.create", path=str(good)) == ("conflict", "path")
    assert refusal(client, "backup.create", path=str(daemon.home.soul)) == ("refused", "path")
    assert found(client, "kept") == ["kept"]
    assert list(daemon.home.backups.iterdir()) == [good]


def test_a_restore_mends_the_index_and_the_runs_and_keeps_erasures(daemon, client):
    client.write("ruff before a release")
    secret = client.write("the vault word is xyzzyplugh").id
    record(client, "private", 1, "about quuxfrobnitz", cwd="/p")
    path = client.call("backup.create")["path"]
    sql(path, "DROP TABLE index_terms")
    sql(path, "INSERT INTO runs (id, kind, scheduled, started_at) VALUES ('abcd', 'refine', 0, 0)")
    client.call("memory.erase", id=secret)
    client.call("session.erase", id="private")
    client.call("backup.restore", path=path)
    assert found(client, "ruff") == ["ruff before a release"]
    assert client.call("run.get", run="abcd")["state"] == "interrupted"
    assert daemon.files_holding("xyzzyplugh") == daemon.files_holding("quuxfrobnitz") == [Path(path)]
    client.call("store.reset")
    assert {secret, "session:private"} <= set(sql(daemon.home.database, "SELECT id FROM erased"))


def test_a_reset_is_backed_up_each_time_and_work_goes_on(daemon, client):
    client.call("identity.set", soul="Be brief.")
    client.set_settings({"recall.auto_hits": 1})
    record(client, "s", 1, "Remember that we use tabs.", cwd="/p")
    assert drafts(client, "/p")
    generation = "SELECT value FROM meta WHERE key = 'generation'"
    first = client.call("store.reset", request_id="once")
    assert set(first["counts"].values()) == {0}
    assert sql(daemon.home.database, generation) != sql(first["backup"]["path"], generation)
    client.write("written after")
    assert client.call("store.reset", request_id="once") == first
    assert texts(client.call("store.reset")["backup"]["path"]) == {"written after"}
    assert [each["occasion"] for each in client.call("backup.list")["backups"]] == ["reset", "reset"]
    record(client, "s", 2, "Remember that we use spaces.", cwd="/p")
    assert ["spaces" in text for text in drafts(client, "/p")] == [True]
    assert min(sql(daemon.home.database, "SELECT n FROM events")) > 2
    assert sql(daemon.home.database, "PRAGMA auto_vacuum") == [2]
    assert client.call("identity.get")["soul"] == "Be brief."
    assert client.call("settings.get")["recall.auto_hits"] == 1

    # With no backup, no reset.
    daemon.home.user.mkdir()
    with pytest.raises(MemorydError, match="the reset did not go ahead"):
        client.call("store.reset")
    assert found(client, "spaces", cwd="/p")


async def test_daily_backups_are_rotated_and_others_are_kept(monkeypatch):
    monkeypatch.setattr(backups, "CHECK_SECONDS", 0.01)
    clock = Clock()
    async with running_daemon(clock) as client:

        async def made():
            listed = (await client.call("backup.list"))["backups"]
            return [f"{each['at'][8:10]} {each['occasion']}" for each in listed]

        async def reach(*expected):
            async def reached():
                return await made() == list(expected)

            await until(reached)

        await client.call("settings.set", values={"backup.keep": 2})
        await trio.sleep(0.1)
        await client.call("backup.create")
        await reach("02 manual")
        clock.advance(days=1)
        await client.call("memory.write", text="worth keeping")
        await reach("03 daily", "02 manual")
        clock.advance(days=1)
        await reach("04 daily", "03 daily", "02 manual")
        clock.advance(days=1)
        await reach("05 daily", "04 daily", "02 manual")

        async def problems():
            return [each for each in (await client.call("status"))["problems"] if "daily backup" in each]

        Home().user.mkdir()
        clock.advance(days=1)
        assert "user.md" in (await until(problems))[0]
        assert await made() == ["05 daily", "04 daily", "02 manual"]


async def test_a_migration_is_backed_up_first_and_an_older_backup_is_migrated(monkeypatch):
    home, scripts = Home(), database.migrations()
    async with running_daemon() as client:
        await client.call("memory.write", text="from the old format")
    monkeypatch.setattr(database, "migrations", lambda: [*scripts, "CREATE TABLE later (x)"])
    home.backups.touch()
    with pytest.raises(BaseExceptionGroup) as raised:
        async with running_daemon():
            pass
    assert raised.group_contains(MemorydError, match="the migration did not go ahead")
    assert sql(home.database, "PRAGMA user_version") == [len(scripts)]
    home.backups.unlink()
    async with running_daemon() as client:
        [backup] = (await client.call("backup.list"))["backups"]
        assert backup["occasion"] == "migration"
        assert sql(backup["path"], "PRAGMA user_version") == [len(scripts)]
        assert (await client.call("backup.restore", path=backup["path"]))["counts"]["memories"] == 1
    assert sql(home.database, "SELECT count(*) FROM later") == [0]


@pytest.mark.skipif(sys.platform != "linux", reason="prlimit is Linux's")
def test_with_no_room_nothing_changes_and_nothing_is_left_behind(daemon, client):
    path = client.call("backup.create")["path"]
    client.write("kept")
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (100_000, limits[1]))
    for method, params in (("backup.create", {}), ("store.reset", {}), ("backup.restore", {"path": path})):
        with pytest.raises(MemorydError, match=f"cannot write to {daemon.home.backups}"):
            client.call(method, **params)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)
    assert found(client, "kept") == ["kept"]
    assert list(daemon.home.backups.iterdir()) == [Path(path)]
