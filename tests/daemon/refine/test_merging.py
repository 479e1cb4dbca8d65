import pytest

from memoryd_client import Client
from support.refining import only, shown
from support.talk import first_prompt, found, refusal, tool

AGENT = {"cwd": "/p", "agent": "dsh"}
OLD, NEW = "CI runs on Jenkins", "CI moved to Buildkite"


@pytest.fixture(autouse=True)
def merging(client, refiner):
    client.set_settings(only("merge"))


def write(client, text, **fields):
    return client.call("memory.write", text=text, **AGENT | fields)["id"]


def ruling(verdict, keep, *retire, **more):
    return [
        {"verdict": verdict, "keep": keep[:8], "retire": [id[:8] for id in retire], "reason": "why"} | more
    ]


def test_a_merge_loses_nothing_and_is_undone_whole(client, refiner):
    one = write(
        client,
        "The staging cache listens on port 6380",
        tags=["cache"],
        group="Ops",
        importance=5,
        pin="core",
    )
    two = write(client, "The staging cache needs TLS", tags=["tls"], priority=70)
    merged = "The staging cache listens on port 6380 and needs TLS"
    refiner.replies["merge"] = ruling("merge", two, one, text=merged)
    run = client.call("refine.run")
    kept, retired = client.get(two), client.get(one)
    assert (kept.text, sorted(kept.tags), kept.group) == (merged, ["cache", "tls"], "Ops")
    assert (kept.importance, kept.pin, kept.priority) == (5, "core", 70)
    assert (retired.state, retired.superseded_by, run["counts"]) == (
        "archived",
        two,
        {"merged": 1, "superseded": 1},
    )
    assert sorted(client.call("run.undo", run=run["run"])["undone"]) == sorted([one, two])
    client.call("refine.run")
    assert found(client, cwd="/p") == [
        "The staging cache needs TLS",
        "The staging cache listens on port 6380",
    ]
    assert refiner.calls() == 1


def test_merging_may_have_a_model_of_its_own(client, refiner, endpoint):
    client.set_settings(
        only("merge", "cues") | {"refine.model": "endpoint/small", "refine.merge_model": "endpoint/large"}
    )
    write(client, OLD), write(client, NEW)
    client.call("refine.run")
    assert [request["model"] for request in endpoint.requests] == ["large", "small"]


def test_the_loser_of_a_contradiction_is_dated_and_the_winner_is_injected(client, refiner):
    old, new = write(client, OLD, kind="env", importance=4, at="2026-01-05"), write(client, NEW)
    refiner.replies["merge"] = ruling("correct", new, old)
    client.call("refine.run")
    assert f"[{old[:8]}, 2026-01-05] {OLD}" in refiner.prompts["merge"][0]
    prompt = first_prompt(client, "s", "/p")
    assert (NEW in prompt, OLD in prompt) == (True, False)
    last = client.call("memory.history", id=old)["revisions"][-1]
    assert (last["after"]["superseded_by"], last["after"]["archived_at"], last["origin"]["reason"]) == (
        new,
        last["at"],
        "why",
    )
    assert [draft["about"] for draft in client.call("draft.list", cwd="/p", state="awaiting")["drafts"]] == [
        [new, old]
    ]


def test_of_a_pair_one_survives_and_a_number_is_never_dropped(client, refiner):
    one, two = (write(client, f"The staging cache listens on port {port}") for port in (6380, 6381))
    for bad in (
        ruling("correct", one, two) + ruling("correct", two, one),
        ruling("correct", one, one),
        ruling("drop", one, two),
        ruling("merge", one, two, text="The staging cache listens on port 6380"),
        ruling("correct", one, write(client, "Something else altogether")),
    ):
        refiner.replies["merge"] = bad
        assert client.call("refine.run")["state"] == "failed"
        assert len(found(client, cwd="/p")) == 3


def test_clusters_stay_in_their_project_and_are_sent_once(client, refiner):
    write(client, "The staging cache is slow", cwd="/other")
    write(client, "The staging cache is global", cwd=None)
    write(client, "Lunch is at noon")
    ids = [
        write(client, "The staging cache is warm", group="Ops"),
        write(client, "The staging cache is small"),
    ]
    client.set_settings(only())
    client.call("refine.run")
    assert refiner.calls() == 0
    client.set_settings(only("merge"))
    assert client.call("refine.run")["counts"] == {"kept": 1}
    client.call("memory.update", id=ids[0], tags=["x"])
    client.call("refine.run")
    [prompt] = refiner.prompts["merge"]
    assert sorted(shown(prompt)) == sorted(id[:8] for id in ids)
    client.call("memory.update", id=ids[0], text="The staging cache is cold")
    client.call("refine.run")
    assert refiner.calls() == 2


def test_an_edit_during_the_call_wins(client, refiner):
    old, new = write(client, OLD), write(client, NEW)

    def stall(_):
        with Client() as other:
            other.call("memory.update", id=old, text="Nightly jobs stay on Jenkins", **AGENT)
        return ruling("correct", new, old)

    refiner.replies["merge"] = stall
    assert client.call("refine.run")["counts"] == {"stale": 1}
    assert sorted(found(client, cwd="/p")) == [NEW, "Nightly jobs stay on Jenkins"]


@pytest.mark.parametrize(
    "protection", [{"agent": None}, {"about_user": True, "scope": "project"}, {"pin": "base"}]
)
def test_a_protected_memory_waits_for_a_person(client, refiner, protection):
    old, new = write(client, OLD, **protection), write(client, NEW)
    refiner.replies["merge"] = ruling("correct", new, old)
    assert client.call("refine.run")["counts"] == {"drafted": 1}
    assert client.get(old).version == 1
    [draft] = client.list_drafts(cwd="/p").drafts
    assert (draft.signal, draft.about, draft.text) == ("review", [new, old], NEW)
    assert "draft" not in client.call("prompt.context", session="s", cwd="/p")["text"]
    assert "No drafts" in tool(client, "memory_drafts", AGENT)
    assert refusal(client, "draft.promote", id=draft.id, agent="dsh") == ("refused", "id")
    client.call("draft.promote", id=draft.id)
    assert found(client, cwd="/p") == [NEW]


def test_a_review_goes_with_its_run_its_grounds_and_its_memories(daemon, client, refiner):
    def review(word):
        old, new = (
            write(client, f"{word} runs daily", agent=None, cwd=None),
            write(client, f"{word} runs hourly", cwd=None),
        )
        refiner.replies["merge"] = lambda prompt: (
            ruling("correct", new, old) * (new[:8] in prompt and old[:8] in prompt)
        )
        return client.call("refine.run")["run"], old, new

    client.call("run.undo", run=review("Backup")[0])
    assert client.list_drafts(cwd="/p").drafts == []
    _, old, new = review("Zebrafish")
    [draft] = client.list_drafts(cwd="/p").drafts
    client.call("memory.update", id=old, text="It runs weekly")
    assert client.list_drafts(cwd="/p").drafts == []
    assert refusal(client, "draft.promote", id=draft.id) == ("conflict", "id")
    for id in (old, new):
        client.call("memory.erase", id=id)
    assert daemon.files_holding("Zebrafish") == []


def test_a_name_that_only_a_title_has_is_never_dropped(client, refiner):
    one = write(client, "It listens on port 5432", title="db-01")
    two = write(client, "It listens on port 5432 too", title="db-02")
    refiner.replies["merge"] = ruling("drop", one, two)
    assert client.call("refine.run")["state"] == "failed"
    assert client.get(two).state == "active"


def test_what_takes_the_place_of_a_persons_memory_is_protected_in_turn(client, refiner):
    mine, theirs = write(client, OLD, agent=None), write(client, f"{OLD} now")
    refiner.replies["merge"] = ruling("drop", theirs, mine)
    client.call("refine.run")
    client.call("draft.promote", id=client.list_drafts(cwd="/p").drafts[0].id)
    refiner.replies["merge"] = ruling("correct", write(client, "CI runs on Buildkite"), theirs)
    assert client.call("refine.run")["counts"] == {"drafted": 1}


def test_an_erase_finds_the_words_of_a_merge_that_was_undone(daemon, client, refiner):
    one, two = write(client, "The staging cache is Zebrafish"), write(client, "The staging cache needs TLS")
    refiner.replies["merge"] = ruling("merge", two, one, text="The staging cache Zebrafish needs TLS")
    client.call("run.undo", run=client.call("refine.run")["run"])
    assert [trace["id"] for trace in client.call("memory.erase", id=one)["traces"]] == [two]


def test_nothing_is_retired_in_favour_of_a_memory_that_went_cold_during_the_call(client, refiner):
    fields = {"kind": "note", "agent": "dsh"}
    cold = client.write("The build tool is ninja", at="2020-01-01", **fields).id
    warm = client.write("The build tool is ninja here", **fields).id
    verdict = {"verdict": "drop", "keep": cold[:8], "retire": [warm[:8]]}
    refiner.replies["merge"] = lambda _: client.call("forget.run") and [verdict]
    client.call("refine.run")
    assert [client.get(id).state for id in (cold, warm)] == ["archived", "active"]
