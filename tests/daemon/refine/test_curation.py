import re
import threading

import pytest

from support.refining import shown
from support.talk import refusal, tool

AGENT = {"cwd": "/p", "agent": "dsh", "session": "s"}


@pytest.fixture(autouse=True)
def curating(refiner):
    def rate(prompt):
        return [
            {
                "id": id,
                "verdict": "reusable" if "always" in text else "unsure",
                "reason": "why",
                "group": "Rules",
            }
            for id, text in shown(prompt).items()
        ]

    refiner.replies["curate"] = rate


def write(client, text, **fields):
    return client.call("memory.write", text=text, **AGENT | fields)["id"]


def places(client, ids):
    return [(each.scope, each.group, each.priority, each.state) for each in map(client.get, ids)]


def test_review_writes_nothing_and_apply_commits_exactly_its_verdicts(client, refiner):
    ids = [
        write(client, "Tests always run first", scope="session"),
        write(client, "Step 3 of 5 is done"),
        write(client, "The job is at 40%", session=None),
        write(client, "This one changes"),
    ]
    write(client, "Another project's", cwd="/other", session="t")
    before = places(client, ids)
    review = client.call("curate.review", **AGENT)
    assert {each["id"]: (each["verdict"], each["group"]) for each in review["verdicts"]} == {
        id: ("one_off", None) if position else ("reusable", "Rules") for position, id in enumerate(ids)
    }
    assert places(client, ids) == before
    assert "Rules" not in [group["name"] for group in client.call("group.list", **AGENT)["groups"]]
    client.call("memory.update", id=ids[3], text="It is always so")
    applied = client.call("curate.apply", run=review["run"], raise_priority=True, **AGENT)
    assert (applied["counts"], refiner.calls()) == ({"curated": 2, "one_off": 1, "stale": 1}, 1)
    assert places(client, ids) == [
        ("project", "Rules", 60, "active"),
        ("session", "Knowledge", 0, "active"),
        ("project", "Knowledge", 0, "archived"),
        before[3],
    ]
    assert client.call("curate.apply", run=review["run"])["counts"] == {"stale": 4}
    client.call("run.undo", run=applied["run"])
    assert places(client, ids) == before


def test_twenty_by_default_and_the_uncurated_first(client):
    client.write_many([{"text": f"Rule {n} always holds", "cwd": "/p"} for n in range(30)])
    first = client.call("curate.review", cwd="/p")
    client.call("curate.apply", run=first["run"])
    second = client.call("curate.review", cwd="/p", limit=10)
    assert [len(first["verdicts"]), len({each["id"] for each in first["verdicts"] + second["verdicts"]})] == [
        20,
        30,
    ]
    assert refusal(client, "curate.review", limit=51) == ("invalid_params", "limit")
    assert refusal(client, "curate.apply", run=second["run"], ids=[first["verdicts"][0]["id"]])[1] == "ids"


@pytest.mark.slow
def test_the_tool_waits_for_a_slow_review_and_spares_what_a_person_wrote(client, refiner):
    mine, its = write(client, "Step 3 is done", agent=None), write(client, "Step 4 is done")
    rate, go = refiner.replies["curate"], threading.Event()
    refiner.replies["curate"] = lambda prompt: go.wait(30) and rate(prompt)
    run = re.search(r"under way.*run=(\w+)", tool(client, "memory_curate", AGENT, action="review"))[1]
    assert refusal(client, "curate.apply", run=run) == ("conflict", "run")
    go.set()
    assert f"[{its[:8]}, one_off] Step 4 is done (why)" in tool(
        client, "memory_curate", AGENT, action="review", run=run
    )
    assert f"[{mine[:8]}, spared]" in tool(client, "memory_curate", AGENT, action="apply", run=run)
    assert [client.get(id).scope for id in (mine, its)] == ["project", "session"]


def test_with_no_model_it_says_so(client):
    write(client, "Step 3 is done")
    client.set_settings({"model.base_url": ""})
    review = client.call("curate.review", **AGENT)
    assert (review["state"], "no model" in review["reason"], review["verdicts"]) == ("held", True, [])


def test_a_review_reaches_every_project_only_when_asked_to(client):
    ids = {write(client, "Tests always run first"), write(client, "Half done", cwd="/other", session="t")}
    assert client.call("curate.review")["verdicts"] == []
    assert {each["id"] for each in client.call("curate.review", scope="all")["verdicts"]} == ids
