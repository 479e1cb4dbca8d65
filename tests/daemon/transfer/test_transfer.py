"""Export and import between two real daemons, by method."""

from contextlib import closing

import apsw
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memoryd.rules.memory import merging
from memoryd_client import MemorydError
from support.consistency import check_index
from support.daemon import Daemon, eventually
from support.refining import only
from support.talk import drafts, found, record, refusal

QUIET = {"summary.mode": "off", "capture.drafts": False}
OLD = "2020-01-01T00:00:00Z"


@pytest.fixture
def other(scratch):
    with closing(Daemon(scratch / "other")) as daemon:
        yield daemon.start().client


def export(client, **params):
    records, cursor = [], None
    while True:
        page = client.call("export.read", cursor=cursor, **params)
        records += page["records"]
        if (cursor := page["cursor"]) is None:
            return records


def load(client, records, dry_run=False):
    run = None if dry_run else client.call("import.begin")["run"]
    projects = [each for each in records if each.get("type") == "project"]
    result = client.call("import.add", records=records, projects=projects, run=run)
    if run:
        client.call("import.end", run=run)
    return result | {"run": run}


def changes(result):
    return {
        (sort, outcome)
        for sort, counts in result["counts"].items()
        for outcome in counts
        if outcome != "skipped"
    }


def memory(n, text, **fields):
    return {"type": "memory", "id": f"{n:016x}", "text": text, "created_at": OLD} | fields


TEXT = st.text(min_size=1, max_size=30).filter(lambda text: text.replace("\ufeff", "").strip())
FIELDS = st.fixed_dictionaries(
    {"text": TEXT | st.sampled_from(["same", "password: hunter22", "```\n# x"])},
    optional={
        "title": TEXT,
        "tags": st.lists(TEXT, max_size=2),
        "cues": st.lists(TEXT, max_size=2),
        "kind": st.sampled_from(["preference", "fact", "episode", "note"]),
        "key": st.sampled_from(["a", "b"]),
        "scope": st.sampled_from(["global", "project", "session"]),
        "group": st.sampled_from(["Ops", "运维"]),
        "about_user": st.booleans(),
        "importance": st.integers(1, 5),
        "priority": st.integers(0, 100),
        "pin": st.sampled_from(["core", "base", "none"]),
        "hidden": st.booleans(),
        "at": st.sampled_from([OLD, "2026-03-01T10:00:00.123456+08:00"]),
    },
)
STEPS = st.lists(
    st.tuples(
        st.sampled_from(
            ["write", "write", "replace", "update", "forget", "delete", "restore", "turn", "apply", "pass"]
        ),
        FIELDS,
        st.sampled_from(["/a", "/b"]),
        st.integers(0, 99),
    ),
    min_size=4,
    max_size=14,
)


def act(client, step, ids, number):
    action, fields, cwd, pick = step
    caller, id = {"cwd": cwd, "session": f"{cwd}-s"}, ids[pick % len(ids)] if ids else "0000"
    match action:
        case "write" | "replace":
            ids.append(
                client.call("memory.write", replaces=id if action == "replace" else None, **caller, **fields)[
                    "id"
                ]
            )
        case "update":
            client.call("memory.update", id=id, **caller, **fields)
        case "turn":
            record(client, caller["session"], number, fields["text"], cwd=cwd, agent="dsh", tools=["bash"])
        case "apply":
            client.call("knowledge.apply", ids=[id], groups=["Knowledge"], **caller)
        case "pass":
            client.call("forget.run")
        case _:
            client.call(f"memory.{action}", id=id)


@pytest.mark.slow
def test_an_export_is_lossless_and_a_repeat_changes_nothing(client, other):
    for each in (client, other):
        each.set_settings(QUIET)

    @settings(max_examples=25, suppress_health_check=list(HealthCheck))
    @given(STEPS)
    def round_trip(steps):
        ids = []
        for each in (client, other):
            each.call("store.reset")
        for number, step in enumerate(steps):
            try:
                act(client, step, ids, number)
            except MemorydError as error:
                assert error.type in ("not_found", "conflict")  # noqa: PT017
        records = export(client)
        load(other, records)
        assert export(other) == records
        assert changes(load(other, records)) == changes(load(client, export(other))) == set()

    round_trip()


def test_a_pyramid_and_its_drafts_carry_over_and_cost_nothing_more(client, other):
    for day in (2, 3):
        record(
            client,
            f"s{day}",
            1,
            f"Remember that we decided on option {day}.",
            cwd="/p",
            at=f"2024-01-0{day}T10:00:00Z",
        )
    drafts(client)
    client.call("summary.run")
    load(other, records := export(client))
    assert other.call("summary.run")["counts"] == {}
    assert export(other) == records
    assert found(other, "option", cwd="/p", include_archived=True) == found(
        client, "option", cwd="/p", include_archived=True
    )


def test_both_directions_agree_and_the_losing_edit_is_in_history(client, other):
    id = client.write("The cache is on port 1").id
    load(other, export(client))
    client.call("memory.update", id=id, text="The cache is on port 2")
    other.call("memory.update", id=id, text="The cache is on port 3")
    client.call("memory.update", id=id, tags=["later"])
    here, there = export(client), export(other)
    load(client, there)
    load(other, here)
    for each in (client, other):
        assert (each.get(id).text, each.get(id).tags) == ("The cache is on port 3", ["later"])
        texts = {
            revision["after"]["text"][-1] for revision in each.call("memory.history", id=id)["revisions"]
        }
        assert texts == {"1", "2", "3"}
    for records in (here, there, export(client), export(other)):
        assert changes(load(client, records)) == changes(load(other, records)) == set()


def test_one_statement_or_one_key_from_two_machines_is_one_memory(client, other):
    for each, port in ((client, 1), (other, 2)):
        each.write("Builds use ninja", tags=[f"t{port}"])
        each.write(f"Port {port}", key="port")
    load(client, export(other))
    assert sorted(found(client)) == ["Builds use ninja", "Port 2"]
    assert client.recall("ninja").hits[0].tags == ["t1", "t2"]


def test_a_statement_from_two_machines_gains_all_that_protects_it(client, other):
    id = client.write("Allergic to nuts", kind="note").id
    other.write("Allergic to nuts", about_user=True, key="allergy", title="Allergy")
    load(client, export(other))
    kept = client.get(id)
    assert (kept.about_user, kept.key, kept.title, kept.kind) == (True, "allergy", "Allergy", "fact")
    assert found(client) == ["Allergic to nuts"]
    assert changes(load(client, export(other))) == set()


def test_a_change_elsewhere_brings_a_deleted_memory_back_with_what_was_written_here(client, other):
    id = client.write("The first wording").id
    load(other, export(client))
    client.update(id, text="The wording here")
    client.delete(id)
    other.update(id, tags=["later"])
    run = load(client, export(other))["run"]
    assert (client.get(id).text, client.get(id).tags) == ("The wording here", ["later"])
    client.call("run.undo", run=run)
    assert found(client) == []
    load(client, export(other))
    assert found(client) == ["The wording here"]


def test_a_memory_that_an_import_undeletes_does_not_contest_a_key_that_it_has_given_up(client, other):
    id = client.write("Port 1", key="port").id
    load(other, export(client))
    client.delete(id)
    client.write("Port 2", key="port", at=OLD)
    other.update(id, key="old port")
    load(client, export(other))
    assert sorted(found(client)) == ["Port 1", "Port 2"]


def test_a_later_change_elsewhere_takes_no_memory_out_of_isolation(client, other):
    id = client.write("Deploy with the checklist").id
    load(other, export(client))
    client.call("project.update", cwd="/private", isolated=True)
    client.update(id, text="Deploy to zebrafinch", to_project="/private")
    other.update(id, tags=["later"])
    here, there = export(client), export(other)
    for each, records in ((client, there), (other, here)):
        load(each, records)
        assert (found(each, scope="all"), found(each, cwd="/private")) == ([], ["Deploy to zebrafinch"])


def test_a_conversation_that_goes_on_after_its_erasure_keeps_the_rest(client, other):
    record(client, "s", 1, "We decided to sell zebrafinch", "", cwd="/p")
    client.call("summary.run")
    earlier = export(client)
    client.set_settings(QUIET)
    client.call("session.erase", id="s")
    record(client, "s", 2, "Said afterwards", "", cwd="/p")
    client.write("Backdated afterwards", kind="episode", at=OLD, scope="session", session="s", cwd="/p")
    for records in (export(client), earlier):
        load(other, records)
        assert found(other, cwd="/p", sources=["messages"]) == ["Said afterwards"]
    assert found(other, "backdated", session="s", cwd="/p", include_archived=True) == ["Backdated afterwards"]
    backup = client.call("backup.create")["path"]
    client.call("session.erase", id="s")
    client.call("backup.restore", path=backup)
    assert found(client, cwd="/p") == []


def test_a_summary_made_elsewhere_of_an_erased_conversation_stays_away(client, other):
    client.set_settings(QUIET)
    record(client, "s", 1, "We decided to sell zebrafinch", cwd="/p")
    load(other, export(client))
    other.call("summary.run")
    assert found(other, "zebrafinch", cwd="/p", sources=["episodes"])
    client.call("session.erase", id="s")
    load(client, export(other))
    assert found(client, "zebrafinch", cwd="/p") == []


def test_all_that_can_be_stored_can_be_exported_and_imported(client, other):
    secret = " https://u:pw@example.invalid/"
    id = client.write("w" * (20_000 - len(secret)) + secret, title="t" * (200 - len(secret)) + secret).id
    client.record_turns([{"session": f"{n:0500}", "seq": 1, "messages": []} for n in range(201)])
    records = export(client)
    load(other, records)
    assert len(other.get(id).text) > 20_000
    assert sum(each["type"] == "session" for each in records) == 201


def test_a_version_whose_place_is_only_half_told_can_be_restored(client):
    for n, scope in enumerate(("global", "session")):
        history = [{"at": OLD, "before": {"version": 1, "scope": scope, "text": "Before"}}]
        load(client, [record := memory(n, f"After {n}", cwd="/p", version=2, history=history)])
        assert client.call("memory.restore", id=record["id"], version=1)["text"] == "Before"


def test_a_repository_is_found_under_another_path(client, other, folder, git):
    for name in ("mine/shop", "theirs/商店", "theirs/later"):
        git(folder(name), "init")
        git(
            folder(name),
            "remote",
            "add",
            "origin",
            f"https://example.invalid/{'late' if 'later' in name else 'shop'}.git",
        )
    git(folder("mine/late"), "clone", "--quiet", folder("theirs/later"), ".")
    git(folder("mine/late"), "remote", "set-url", "origin", "git@example.invalid:late.git")
    other.write("Theirs", cwd=folder("theirs/商店"))
    for name in ("shop", "late"):
        client.write(f"Of {name}", cwd=folder(f"mine/{name}"))
    load(other, export(client, project=folder("mine/shop")))
    assert (found(other, cwd=folder("theirs/商店")), found(other, cwd=folder("theirs/later"))) == (
        ["Of shop", "Theirs"],
        [],
    )
    load(other, export(client))
    assert found(other, cwd=folder("theirs/later")) == ["Of late"]


def test_what_was_erased_or_deleted_here_stays_away(client):
    erased, deleted = (client.write(text).id for text in ("Erased", "Deleted"))
    record(client, "s", 1, "A private word")
    records = export(client)
    client.call("memory.erase", id=erased)
    client.call("memory.delete", id=deleted)
    client.call("session.erase", id="s")
    assert changes(load(client, records)) == set()
    assert found(client, scope="all") == []


def test_what_was_erased_there_but_is_kept_here_stays_also_through_a_restore(client, other, folder):
    id, deleted = (client.write(text).id for text in ("Kept here", "Kept as a snapshot"))
    for session, seq, place in (("erased", 1, "open"), ("moving", 1, "secret"), ("moving", 2, "open")):
        record(client, session, seq, f"Kept from {session} in {place}", cwd=folder(place))
    kept, backup = found(client, "kept", scope="all"), client.call("backup.create")["path"]
    load(other, export(client))
    client.delete(deleted)
    for each in (id, deleted):
        other.call("memory.erase", id=each)
    other.call("session.erase", id="erased")
    other.call("project.erase", project=folder("secret"))
    assert found(other, "kept", scope="all") == ["Kept from moving in open"]

    load(client, [each for each in export(other) if each["type"] == "erased"])
    # A restore carries out every erasure that the store knows of.
    client.call("backup.restore", path=backup)
    assert (found(client, "kept", scope="all"), len(kept)) == (kept, 5)


def test_a_dry_run_counts_alike_and_bad_records_are_skipped_by_name(daemon, client):
    records = [
        memory(1, "The password is long", scope="global", group="New", title="pwd=hunter22"),
        memory(2, "The password is long.", scope="global"),
        memory(3, " "),
        memory(4, "Bad history", history=[{"at": OLD, "before": {"kind": 5}}]),
        memory(5, "No such project", project="0" * 16),
        {"type": "wish"},
    ]
    before = export(client)
    dry = load(client, records, dry_run=True)
    assert (export(client), found(client, "password")) == (before, [])
    real = load(client, records)
    assert (dry["counts"], dry["reasons"]) == (real["counts"], real["reasons"])
    assert real["counts"] == {"memory": {"created": 1, "merged": 1, "skipped": 2}, "record": {"skipped": 2}}
    assert "record: text: must not be empty" in real["reasons"]
    assert daemon.files_holding("hunter22") == []
    assert client.call("index.status")["indexed"] == 1


def test_a_skipped_record_displaces_nothing_and_a_project_arrives_inside_its_isolation(client):
    holder = client.write("Port 1", key="port", at="2019-01-01").id
    client.call("project.update", cwd="/secret", isolated=True)
    inner = {"type": "project", "id": "a" * 16, "name": "in", "folder": "/secret/in"}
    records = [
        memory(1, "Port 2", key="port", scope="global", history=[{"at": OLD, "before": {"kind": 5}}]),
        inner | {"aliases": ["dir:/secret/in"]},
        memory(2, "The merger is in May", project=inner["id"]),
    ]
    assert load(client, records)["counts"]["memory"] == {"created": 1, "skipped": 1}
    assert (client.get(holder).state, found(client, "merger", scope="all")) == ("active", [])


def test_old_entries_outlast_a_pass_cost_no_tokens_and_are_undone_as_one_run(client, endpoint):
    client.set_settings(
        endpoint.settings() | {"refine.auto": True, "refine.after_seconds": 0.05, "summary.after_messages": 1}
    )
    said = [{"role": "user", "text": "Remember that we decided to use ninja."}]
    records = [
        {"type": "group", "name": "Old"},
        memory(1, "A cold note", kind="note", cwd="/p", group="Old", pin="core"),
        memory(2, "An old episode", kind="episode", cwd="/p"),
        memory(3, "Deleted there", cwd="/p", deleted_at=OLD),
        {"type": "event", "session": "s", "seq": 1, "at": OLD, "cwd": "/p", "messages": said},
    ]
    run = load(client, records)["run"]
    eventually(lambda: client.status().counts.episodes == 2)
    client.set_settings({"model.base_url": ""})
    assert {"archived", "unpinned"}.isdisjoint(client.call("forget.run")["counts"])
    assert drafts(client, "/p") == [said[0]["text"]]
    assert [each for each in endpoint.requests if "ninja" in str(each)] == []
    client.call("summary.run")
    counts = client.call("run.undo", run=run)["counts"]
    assert counts.items() >= {"undone": 2, "spared": 0, "turns": 1, "messages": 1, "projects": 1}.items()
    assert (found(client, cwd="/p"), drafts(client, "/p")) == ([], [])
    assert "Old" not in [each.get("name") for each in export(client)]
    assert load(client, records)["counts"]["memory"] == {"created": 3}


@pytest.mark.parametrize("writer", ["my old notes", "Notes (2019)", "旧 笔记", ""])
def test_an_imported_writer_of_any_name_leaves_the_index_whole(daemon, client, writer):
    load(client, [memory(1, "Deploys need a tag", origin={"by": writer})])
    assert client.get(f"{1:016x}").origin.by == writer
    client.call("memory.update", id=f"{1:016x}", text="Deploys need a branch")
    assert found(client, query=f"deploys {writer}") == ["Deploys need a branch"]
    check_index(daemon)


def test_a_lesson_draft_without_its_original_waits_for_a_person(daemon, client, refiner):
    id = client.write("Deploys need a tag").id
    draft = {"type": "draft", "id": "a" * 16, "text": "Tag first", "signal": "lesson", "at": OLD}
    load(client, [draft | {"state": "awaiting", "about": [id]}])
    assert [each.text for each in client.list_drafts().drafts] == ["Tag first"]
    # As an earlier release stored it.
    daemon.stop()
    with closing(apsw.Connection(str(daemon.home.database))) as db:
        db.execute("UPDATE drafts SET state = 'awaiting'")
        db.execute("INSERT INTO refine_queue (stage, memory, at) SELECT 'lessons', n, at FROM memories")
    client = daemon.start().client
    client.set_settings(only("lessons"))
    client.call("refine.run")
    client.call("memory.update", id=id, text="Deploys need a branch")
    assert not any(actor.restarts for actor in client.status().actors.values())


def test_a_stray_proposal_does_not_break_the_export(daemon, client):
    def proposals(client):
        return [each.get("proposal") for each in export(client) if each["type"] == "draft"]

    draft = {"type": "draft", "id": "a" * 16, "text": "Tag first", "signal": "lesson", "at": OLD}
    load(client, [draft | {"proposal": "not JSON"}])
    assert proposals(client) == [None]
    # As an earlier release stored it.
    daemon.stop()
    with closing(apsw.Connection(str(daemon.home.database))) as db:
        assert db.execute("SELECT proposal FROM drafts").fetchall() == [(None,)]
        db.execute("UPDATE drafts SET proposal = 'not JSON'")
    assert proposals(daemon.start().client) == [None]


def test_an_imported_review_that_retires_nothing_cannot_be_accepted(client):
    kept = client.get(client.write("Deploys need a tag").id)
    proposal = [merging.stamp([kept]), {"verdict": "correct", "keep": kept.id}]
    draft = {"type": "draft", "id": "a" * 16, "text": "Other words", "signal": "review", "at": OLD}
    load(client, [draft | {"about": [kept.id], "proposal": proposal}])
    assert refusal(client, "draft.promote", id="a" * 16) == ("conflict", "id")


def test_an_imported_history_cannot_stand_for_another_memory(client):
    mine = client.write("Deploys need a tag").id
    history = [{"at": OLD, "before": {"version": 1, "id": mine, "session": "", "text": "Before"}}]
    load(client, [record := memory(1, "After", version=2, history=history)])
    client.call("memory.restore", id=record["id"], version=1)
    assert [client.get(id).text for id in (mine, record["id"])] == ["Deploys need a tag", "Before"]


def test_a_project_whose_folder_is_no_path_is_skipped(client):
    client.call("project.update", cwd="/private", off=True)
    project = {"type": "project", "id": "a" * 16, "name": "app", "folder": "/app\0"}
    assert load(client, [project])["reasons"] == {"project: its project's folder is not a path": 1}
