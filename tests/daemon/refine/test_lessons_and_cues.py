import pytest

from support.daemon import eventually
from support.endpoint import completion, status
from support.refining import STAGES, only, shown
from support.talk import first_prompt, found, record

LESSON = "The cache is on port 6382; it is no longer on 6380."


def awaiting(client):
    return client.call("draft.list", cwd="/p", state="awaiting")["drafts"]


def lessons(client):
    return found(client, cwd="/p", kind="lesson")


def correct_twice(client):
    id = client.write("The cache is on port 6380", cwd="/p", key="port").id
    client.write("The cache is on port 6381", cwd="/p", key="port")
    return client.write("The cache is on port 6382", cwd="/p", replaces=id).id


def judge(verdict):
    return lambda prompt: [{"id": id, "verdict": verdict, "text": LESSON} for id in shown(prompt)]


def test_corrections_share_one_draft_which_outlives_a_failure_and_becomes_a_lesson(client, refiner):
    id = correct_twice(client)
    client.set_settings(only())
    client.call("refine.run")
    client.set_settings(only("lessons"))
    refiner.replies["lessons"] = status(500)
    assert client.call("refine.run")["state"] == "held"
    assert [(each["count"], each["about"][0]) for each in awaiting(client)] == [(2, id)]
    assert "6380" not in first_prompt(client, "s", "/p")
    refiner.replies["lessons"] = judge("stale")
    run = client.call("refine.run")
    assert "before] The cache is on port 6380" in refiner.prompts["lessons"][1]
    assert (lessons(client), awaiting(client)) == ([LESSON], [])
    client.call("run.undo", run=run["run"])
    assert lessons(client) == []


def test_a_rewording_is_dropped_at_once_and_a_reversal_needs_no_judge(client, refiner):
    id = client.write("Deploys need a tag", cwd="/p").id
    for text in ("Deploys need a branch", "Deploys need a tag"):
        client.call("memory.update", id=id, text=text)
    assert awaiting(client) == []
    client.set_settings(only("lessons") | {"refine.auto": True, "refine.after_seconds": 600})
    client.call("memory.update", id=id, text="A deploy needs a tag")
    eventually(lambda: not awaiting(client))
    assert (lessons(client), refiner.calls()) == ([], 1)


def test_the_template_needs_no_model(client):
    client.set_settings(only("lessons") | {"refine.lessons_by_model": False})
    client.call("memory.update", id=client.write("周五可以发布", cwd="/p").id, text="周五不可以发布")
    assert eventually(lambda: lessons(client)) == ["已更正：应为“周五不可以发布”，而不是“周五可以发布”。"]


@pytest.mark.parametrize(("first", "lessons_agent"), [("dsh", "dsh"), ("claude-code", None)])
def test_a_lesson_is_one_harnesss_text_only_if_both_versions_are(client, refiner, first, lessons_agent):
    id = client.write("The cache is on port 6380", cwd="/p", agent=first).id
    client.write("The cache is on port 6382", cwd="/p", agent="dsh", replaces=id)
    refiner.replies["lessons"] = judge("stale")
    client.call("refine.run")
    assert [hit.origin.agent for hit in client.recall(cwd="/p", kind="lesson").hits] == [lessons_agent]


def test_a_draft_goes_with_its_memory(client, refiner):
    client.call("memory.forget", id=correct_twice(client))
    client.call("refine.run")
    assert (awaiting(client), refiner.calls()) == ([], 0)


def test_cues_cross_the_language_in_batches_and_are_undone(client, refiner):
    client.write_many([{"text": f"Note number {n}", "cwd": "/p"} for n in range(24)])
    client.write("Roll back a release with deployctl", cwd="/p")
    client.write("It has its own", cwd="/p", cues=["自带"])
    refiner.replies["cues"] = lambda prompt: [
        {"id": id, "cues": ["后悔药", "发布"] * ("release" in text)} for id, text in shown(prompt).items()
    ]
    client.set_settings(only())
    client.call("refine.run")
    assert found(client, "后悔药", cwd="/p") == []
    client.set_settings(only("cues"))
    run = client.call("refine.run")
    assert [len(shown(prompt)) for prompt in refiner.prompts["cues"]] == [20, 5]
    assert found(client, "后悔药", cwd="/p") == ["Roll back a release with deployctl"]
    client.call("run.undo", run=run["run"])
    client.call("refine.run")
    assert (found(client, "后悔药", cwd="/p"), refiner.calls()) == ([], 2)


def test_a_memory_left_out_of_the_reply_is_degraded_and_the_rest_count(client, refiner):
    left_out, answered = (
        client.write(text, cwd="/p").id for text in ("Lunch is at noon", "Builds use ninja")
    )
    refiner.replies["cues"] = [{"id": answered[:8], "cues": ["构建"]}]
    assert client.call("refine.run")["counts"] == {"cued": 1, "degraded": 1}
    refiner.replies["cues"] = [{"id": left_out[:8], "cues": ["午饭"]}]
    assert client.call("refine.run")["counts"] == {"cued": 1}


def test_the_interval_is_live_and_later_cues_do_not_block_an_undo(client, refiner):
    client.set_settings(only("lessons"))
    correct_twice(client)
    refiner.replies["lessons"] = judge("wrong")
    run = client.call("refine.run")
    client.set_settings(only("cues") | {"refine.auto": True, "refine.interval_minutes": 0.002})
    eventually(lambda: found(client, "cue", cwd="/p", kind="lesson"))
    assert client.call("run.undo", run=run["run"])["counts"] == {"undone": 1, "spared": 0}


def test_a_second_pass_over_unchanged_data_makes_no_call(client, refiner):
    correct_twice(client)
    for text in ("Lunch is at noon", "Lunch is at one"):
        client.write(text, cwd="/p")
    record(client, "s", 1, "We decided that the cache is on a new host.", cwd="/p")
    client.call("summary.run")
    refiner.replies |= {"extract": [{"text": "The cache is on a new host."}], "lessons": judge("stale")}
    client.call("refine.run")
    assert sorted(refiner.prompts) == sorted(STAGES)
    calls = refiner.calls()
    run = client.call("refine.run")
    assert (run["state"], run["counts"], refiner.calls()) == ("done", {}, calls)


def test_scheduled_work_leaves_the_end_of_the_cap_to_requests(client, refiner):
    client.set_settings(only("cues") | {"model.daily_tokens": 20_000})
    first = client.write("Builds use ninja", cwd="/p").id
    refiner.replies["cues"] = completion(f'[{{"id": "{first[:8]}", "cues": ["x"]}}]', usage=(14_000, 1))
    client.call("refine.run")
    client.call("memory.update", id=client.write("Lunch is at noon", cwd="/p").id, text="Lunch is at one")
    scheduled = {"refine.auto": True, "refine.interval_minutes": 0.002, "refine.lessons_by_model": False}
    client.set_settings(only("cues", "lessons") | scheduled)
    eventually(
        lambda: [
            each for each in client.call("run.list")["runs"] if each["scheduled"] and each["finished_at"]
        ]
    )
    assert (len(lessons(client)), refiner.calls()) == (1, 1)


def test_a_draft_goes_with_the_memory_that_it_quotes_however_often_that_was_replaced(daemon, client, refiner):
    first = id = client.write("The host is Zebrafish", cwd="/p").id
    for name in ("Heron", "Otter"):
        id = client.write(f"The host is {name}", cwd="/p", replaces=id).id
    client.call("memory.erase", id=first)
    assert (awaiting(client), daemon.files_holding("Zebrafish")) == ([], [])


@pytest.mark.parametrize("at_once", [True, False])
def test_a_lesson_does_not_carry_a_projects_words_out_of_it(client, refiner, at_once):
    client.set_settings(only("lessons"))
    id = client.write("Acme's vault needs the VPN", cwd="/p").id
    client.call("memory.update", id=id, text="Vaults need a VPN", **{"scope": "global"} if at_once else {})
    client.call("memory.update", id=id, scope="global")
    refiner.replies["lessons"] = judge("wrong")
    client.call("refine.run")
    assert (found(client, cwd="/other"), awaiting(client)) == (["Vaults need a VPN"], [])


def test_a_correction_that_was_restored_away_teaches_nothing(client, refiner):
    client.set_settings(only("lessons"))
    id = client.write("Deploys need a tag", cwd="/p").id
    client.call("memory.update", id=id, text="Deploys need a branch")
    client.call("memory.restore", id=id, version=1)
    client.call("refine.run")
    assert (refiner.calls(), awaiting(client)) == (0, [])


def test_a_lesson_that_only_repeats_the_memory_leaves_it_alone(client, refiner):
    client.set_settings(only("lessons"))
    id = client.write("The cache is on port 6380", cwd="/p", kind="note").id
    client.call("memory.update", id=id, text=LESSON)
    refiner.replies["lessons"] = judge("stale")
    client.call("refine.run")
    assert (client.get(id).kind, client.get(id).version, awaiting(client)) == ("note", 2, [])


def test_a_models_cues_go_with_the_text_that_they_were_for(client, refiner):
    client.set_settings(only("cues"))
    cued = client.write("CI runs on Jenkins", cwd="/p", key="ci").id
    own = client.write("Lunch is at noon", cwd="/p", cues=["午饭"]).id
    refiner.replies["cues"] = lambda prompt: [
        {"id": id, "cues": [f"{text.split()[-1]} 流水线"]} for id, text in shown(prompt).items()
    ]
    client.call("refine.run")
    client.write("CI runs on Buildkite", cwd="/p", key="ci")
    client.call("memory.update", id=own, text="Lunch is at one")
    client.call("refine.run")
    assert (client.get(cued).cues, client.get(own).cues) == (["Buildkite 流水线"], ["午饭"])
