import itertools
from datetime import timedelta

import pytest

from memoryd.storage.tables import index
from support.in_process import Clock, running_daemon, until
from support.talk import exchange, found, refusal, sections, tool

LONG_AGO = "2020-01-01"
JUNK = {"text": "currently running the tests", "kind": "note", "importance": 2, "by": "agent"}


async def test_a_memory_goes_all_the_way_down_as_forecast_and_comes_back_whole():
    clock = Clock()
    async with running_daemon(clock) as client:
        start = clock.now
        id = (await client.write(**JUNK, pin="core", tags=["ci"])).id
        steps = (await client.call("forget.forecast", days=365))["steps"]
        assert [(step["action"], step["at"][:10]) for step in steps] == [
            (action, f"{start + timedelta(days=days):%F}")
            for action, days in [("unpin", 60), ("archive", 92), ("delete", 122)]
        ]
        for day in (59, 61, 92, 93, 122, 124):
            clock.advance(days=day - (clock.now - start).days)
            assert (await client.call("forget.run"))["state"] == "done"
        history = (await client.history(id)).revisions
        assert [(each.action, (each.at - start).days) for each in history] == [
            *[("created", 0), ("unpinned", 61), ("archived", 93), ("deleted", 124)]
        ]
        assert "importance 2 and quality" in history[-1].origin.reason
        assert (await client.recall("tests", include_archived=True)).hits == []

        clock.advance(days=360)
        await client.call("forget.run")
        restored = await client.restore(id)
        assert (restored.text, restored.tags, restored.state, restored.heat) == (
            JUNK["text"],
            ["ci"],
            "active",
            1,
        )
        await client.delete(id)
        await client.set_settings({"forget.snapshot_days": 365})
        clock.advance(days=366)
        await client.call("forget.run")
        assert (await client.call("memory.list_deleted"))["snapshots"] == []


def test_what_the_ladder_spares(client):
    def write(name, **fields):
        return client.write(
            **(JUNK | {"text": f"currently running the tests {name}", "at": LONG_AGO} | fields)
        ).id

    ids = {
        "junk": write("a"),
        "important": write("b", importance=5, pin="core"),
        "base": write("c", pin="base"),
        "prioritised": write("d"),
        "prioritised by an agent": write("e", priority=10, agent="dsh"),
        "applied": write("f"),
        "in an applied group": write("g", group="Ops"),
        "about the user": write("h", about_user=True),
        "fact": write("i", kind="fact"),
        "knowledge": write("j", kind="knowledge"),
        "sound": write("k", text="The staging cache listens on port 6380"),
        "episode": write("l", kind="episode"),
        "roll-up": write("m", kind="episode", level="week"),
    }
    client.update(ids["prioritised"], priority=10)
    client.call("knowledge.apply", session="s", groups=["Ops"], ids=[ids["applied"]])

    def ahead():
        steps = client.call("forget.forecast", days=3_650)["steps"]
        return {
            name: actions
            for name, id in ids.items()
            if (actions := [s["action"] for s in steps if s["id"] == id])
        }

    expected = {
        "important": ["unpin"],
        "knowledge": ["archive"],
        "sound": ["archive"],
        "episode": ["archive"],
    }
    assert ahead() == expected | {
        "junk": ["archive", "delete"],
        "prioritised by an agent": ["archive", "delete"],
    }
    client.set_settings({"timeline.archive": "delete"})
    assert ahead()["episode"] == ["archive", "delete"]
    assert client.call("forget.forecast", days=0)["counts"] == {"unpin": 1, "archive": 5}
    assert client.call("forget.run")["counts"] == {"unpinned": 1, "archived": 5}


def test_a_correction_on_record_puts_deletion_off(client):
    id = client.write(**JUNK, key="k", at=LONG_AGO).id
    client.write("still running the tests", key="k", at=LONG_AGO, by="agent")
    assert client.call("forget.forecast", days=36_500, id=id)["counts"] == {"archive": 1}
    client.set_settings({"forget.history_days": 180})
    assert client.call("forget.forecast", days=179, id=id)["counts"] == {"archive": 1}
    assert client.call("forget.forecast", days=181, id=id)["counts"] == {"archive": 1, "delete": 1}


def test_only_use_warms(client):
    ids = [
        client.write(f"An old note about {name}", kind="note", at=LONG_AGO, by="agent").id
        for name in ("tea", "jam", "oil")
    ]
    client.recall("tea")
    client.write("An old note about jam", by="agent")
    sections(client, "s")
    client.call("prompt.explain", session="s")
    assert client.call("forget.run")["counts"] == {"archived": 1}
    assert [client.get(id).recalls for id in ids] == [1, 1, 0]
    assert client.recall("oil").archived_matches == 1
    assert "include_archived" in tool(client, "memory_recall", query="oil")


def test_a_large_pass_is_out_of_recall_at_once(client):
    client.write_many(
        [{"text": f"old cache note {n}", "kind": "note", "at": LONG_AGO, "by": "agent"} for n in range(1_000)]
    )
    client.write("the one cache note that is new")
    assert client.call("forget.run")["counts"] == {"archived": 1_000}
    assert found(client, "cache note") == ["the one cache note that is new"]
    assert client.status().counts.memories == 1
    assert len(found(client, "cache", include_archived=True, limit=1_000)) == 1_000


@pytest.mark.parametrize("switch", ["enabled", "forget.enabled"])
def test_the_switches_hold_even_a_pass_on_request(client, switch):
    client.write(**JUNK, at=LONG_AGO)
    client.set_settings({switch: False})
    run = client.call("forget.run")
    assert (run["state"], run["counts"]) == ("held", {})
    assert f"`{switch}`" in run["reason"]


@pytest.mark.parametrize(
    ("move", "said"), [("advance", "would archive 12 of 12"), ("jump", "clock is not trusted")]
)
async def test_a_scheduled_pass_waits_when_something_is_off_and_one_on_request_does_not(move, said):
    clock = Clock()
    async with running_daemon(clock) as client:
        await client.write_many([{"text": f"note {n}", "kind": "note", "by": "agent"} for n in range(12)])
        getattr(clock, move)(days=365)
        await client.set_settings({"recall.limit": 5})

        async def held():
            return [
                problem
                for problem in (await client.status()).problems
                if said in problem and "on hold" in problem
            ]

        await until(held)
        assert (await client.call("run.list"))["runs"] == []
        assert (await client.call("forget.run"))["counts"]["archived"] == 12


async def test_the_daily_pass_is_caught_up_after_downtime():
    clock = Clock()
    async with running_daemon(clock) as client:
        id = (await client.write(**JUNK, at=LONG_AGO)).id
    clock.advance(days=3)
    async with running_daemon(clock) as client:

        async def finished():
            return [
                run
                for run in (await client.call("run.list", kind="forget"))["runs"]
                if run["state"] == "done"
            ]

        [run] = await until(finished)
        assert run["scheduled"]
        [decision] = (await client.call("run.get", run=run["run"][:8]))["decisions"]
        assert (decision["id"], decision["action"], decision["excerpt"]) == (id, "archived", JUNK["text"])


def test_undo_spares_edits_and_is_not_redone(client):
    kept, edited = (
        client.write(f"An old note about {name}", kind="note", at=LONG_AGO, by="agent").id
        for name in ("tea", "jam")
    )
    before = client.call("memory.get", id=kept)
    run = client.call("forget.run")["run"]
    client.update(edited, tags=["mine"])
    undone = client.call("run.undo", run=run)
    assert (undone["undone"], undone["spared"]) == ([kept], [edited])
    after = client.call("memory.get", id=kept)
    assert {name for name in before if before[name] != after[name]} <= {"version", "updated_at", "heat"}
    assert client.call("forget.run")["counts"] == {}
    assert refusal(client, "run.undo", run=run) == ("conflict", "run")
    client.call("run.undo", run=undone["run"])
    assert client.get(kept).state == "archived"


def test_any_version_can_be_restored_whole(client):
    id = client.write("port 1", title="Port", tags=["a"], group="Ops", importance=5).id
    client.update(id, text="port 2", title="", tags=[], group="Knowledge", importance=1, reason="moved")
    client.call("group.delete", group="Ops")
    assert client.delete(id).action == "deleted"
    restored = client.restore(id[:8], version=1)
    assert (restored.text, restored.title, restored.tags, restored.group, restored.importance) == (
        "port 1",
        "Port",
        ["a"],
        "Ops",
        5,
    )
    history = client.history(id).revisions
    assert [each.after and each.after.text for each in history] == ["port 1", "port 2", None, "port 1"]
    assert refusal(client, "memory.restore", id=id, version=9) == ("not_found", "version")
    assert client.delete(client.write("Lives by the sea", about_user=True).id).action == "archived"


async def test_limits_that_the_user_set_apply():
    clock = Clock()
    async with running_daemon(clock) as client:
        await client.set_settings({"summary.mode": "off", "forget.enabled": False})
        await client.set_settings(
            {"capture.message_days": 180, "capture.draft_days": 14, "forget.history_days": 180}
        )
        await client.write("A fact", key="k")
        await client.sections(session="s")
        said = ["We decided to use Postgres for the job queue.", "From now on answer in English."]
        await client.record_turns(
            [{"session": "s", "seq": n, "messages": exchange(text)} for n, text in enumerate(said)]
        )

        async def pending(count):
            return (await client.status()).counts.drafts == count

        await until(lambda: pending(2))
        await client.call("forget.run")
        clock.advance(days=181)
        await client.set_settings({"forget.enabled": True})
        await until(lambda: pending(1))
        counts = (await client.call("forget.run"))["counts"]
        expired = {"messages": 4, "events": 2, "drafts": 1, "sessions": 1, "revisions": 1, "runs": 1}
        assert counts == {f"expired_{name}": count for name, count in expired.items()}
        assert [hit.text for hit in (await client.recall()).hits] == ["A fact"]


async def test_a_pass_ends_though_writes_never_pause(monkeypatch):
    async with running_daemon() as client:
        await client.write("green tea")
        notes = itertools.count()

        def after_a_write(tx):
            index.put_message(tx, next(notes), "p", "s", 0, "user", None, "more words")
            index.flush(tx)
            tx.run("SAVEPOINT flushed; RELEASE flushed")
            return real(tx)

        real = index.merge_some
        monkeypatch.setattr(index, "merge_some", after_a_write)
        assert (await client.call("forget.run", wait=20))["state"] == "done"
