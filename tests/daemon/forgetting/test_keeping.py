"""With the default settings, nothing goes that the user did not let go."""

import pytest

from support.in_process import Clock, running_daemon, until
from support.talk import exchange, found, refusal


@pytest.mark.slow
async def test_messages_history_and_snapshots_stay_until_the_user_sets_a_limit():
    clock = Clock()
    async with running_daemon(clock) as client:
        turns = [{"session": "s", "seq": n, "messages": exchange(f"Step {n}")} for n in range(210)]
        await client.record_turns(turns)
        id = (await client.write("port 1")).id
        await client.update(id, text="port 2")
        await client.delete(id)
        await client.call("summary.run")
        clock.advance(days=4_000)
        await client.call("forget.run")
        assert (await client.status()).counts.messages == 420
        assert (await client.restore(id, version=1)).text == "port 1"
        assert "delete" not in (await client.call("forget.forecast", days=36_500))["counts"]

        # No message goes before its drafts have been looked for.
        async def all_read():
            return not (await client.call("draft.list"))["unread"]

        await until(all_read)
        for limits, going in (({"capture.keep_messages": 400}, 20), ({"capture.message_days": 180}, 400)):
            await client.set_settings(limits)
            forecast = await client.call("forget.forecast", days=0)
            assert forecast["counts"]["delete"] == going
            assert next(iter(limits)) in forecast["steps"][-1]["why"]
            assert (await client.call("forget.run"))["counts"]["expired_messages"] == going


def test_what_a_person_wrote_confirmed_or_pinned_does_not_cool(client):
    old = {"kind": "note", "at": "2020-01-01"}
    client.write("The on-call number is 555-0100", **old)
    confirmed, pinned, unvouched = (client.write(f"A note on {n}", by="agent", **old).id for n in "xyz")
    client.update(confirmed, confirmed=True)
    client.update(pinned, pin="core")
    assert [step["id"] for step in client.call("forget.forecast", days=36_500)["steps"]] == [unvouched]
    assert client.call("forget.run")["counts"] == {"archived": 1}
    assert client.get(pinned).pin == "core"


@pytest.mark.parametrize("move", [{"scope": "project"}, {"scope": "session", "session": "s"}])
def test_an_earlier_wording_returns_where_the_memory_is_now(store, folder, move):
    id = store.write("port 1", scope="global")
    moved = store.call("memory.update", id=id, text="port 2", cwd=folder("a"), **move)
    restored = store.call("memory.restore", id=id, version=1)
    assert restored["text"] == "port 1"
    assert [restored[each] for each in ("scope", "project")] == [move["scope"], moved["project"]]


def test_the_survivor_of_a_conflict_inherits_the_place(store):
    old = store.write("Deploy on port 1", pin="base", priority=40, importance=5, key="port")
    new = store.write("Deploy on port 2")
    assert store.call("conflict.settle", keep=new, drop=old)["state"] == "archived"
    kept = store.call("memory.get", id=new)
    assert [kept[each] for each in ("pin", "priority", "importance", "key")] == ["base", 40, 5, "port"]


@pytest.mark.parametrize(("narrow", "wide"), [("session", "project"), ("project", "global")])
def test_a_narrower_survivor_leaves_the_others_their_memory(client, folder, narrow, wide):
    here = {"cwd": folder("a"), "session": "s"}
    old = client.write("Deploy the shop on port 1", scope=wide, **here).id
    new = client.write("Deploy the shop on port 2", scope=narrow, **here).id
    assert client.call("conflict.settle", keep=new, drop=old)["state"] == "active"
    elsewhere = folder("a" if wide == "project" else "b")
    assert found(client, "deploy", cwd=elsewhere, session="t") == ["Deploy the shop on port 1"]
    assert client.call("conflict.list", **here)["conflicts"] == []


@pytest.mark.parametrize(("field", "most"), [("tags", 32), ("cues", 64)])
def test_a_label_with_no_room_is_refused(client, field, most):
    client.write("Deploys need a tag", **{field: [f"l{n}" for n in range(most)]})
    assert client.write("Deploys need a tag", **{field: ["l0"]}).action == "merged"
    refused = refusal(client, "memory.write", text="Deploys need a tag", **{field: ["new"]})
    assert refused == ("invalid_params", field)
