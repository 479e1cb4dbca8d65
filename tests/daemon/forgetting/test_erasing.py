import shutil

import pytest

from memoryd_protocol.local import spool
from support.daemon import eventually
from support.talk import context, drafts, exchange, found, record, refusal, sections

MARKER = "zebrafinch"
THERE = {"session": "a", "cwd": "/secret"}


@pytest.fixture
def spread(daemon, client):
    """The marker in every place that it can reach, among other things that must stay."""
    client.write_many([{"text": f"The build number is {n}"} for n in range(300)], cwd="/other")
    record(client, "bystander", 1, "What is the build code?", "Twelve.", cwd="/other")
    id = client.write(
        f"The vault code is {MARKER}", pin="core", group="Vault", reason=f"told {MARKER}", **THERE
    ).id
    client.write("The vault code is kept offline", cwd="/secret")
    sections(client, "reader", "/secret")
    client.update(id, text="The vault code was changed", tags=[MARKER], **THERE)
    client.write(f"Talked about {MARKER}", kind="episode", **THERE)
    record(client, "a", 1, "hello", cwd="/secret")
    record(client, "a", 2, f"Remember that my pet is called {MARKER}.", cwd="/secret")
    client.call(
        "event.record", topic="compaction.end", event={"seq": 3, "text": f"so far: {MARKER}", **THERE}
    )
    client.publish_turn(seq=2, messages=exchange(f"a conflict about {MARKER}"), **THERE)
    eventually(lambda: client.status().problems)
    assert drafts(client, "/secret")
    sections(client, "later", "/secret")
    daemon.home.backups.mkdir(exist_ok=True)
    shutil.copy(f"{daemon.home.database}-wal", daemon.home.backups / "old.db")
    spool.put(
        daemon.home,
        f'turn.end {{"session":"a","seq":4,"messages":[{{"role":"user","text":"{MARKER}!"}}]}}'.encode(),
    )
    return id


@pytest.mark.parametrize("what", ["memory", "session", "project"])
def test_an_erased_marker_is_in_no_file_once_the_offered_removals_are_accepted(daemon, client, spread, what):
    target = {"memory": {"id": spread}, "session": {"id": "a"}, "project": {"project": "/secret"}}[what]
    assert refusal(client, f"{what}.erase", agent="dsh", **target)[0] == "refused"
    traces = client.call(f"{what}.erase", **target)["traces"]
    kinds = {trace["kind"] for trace in traces}
    assert kinds >= ({"backup", "message", "draft", "summary"} if what == "memory" else {"backup"})
    assert daemon.home.backups / "old.db" in daemon.files_holding(MARKER)
    client.call("trace.erase", traces=traces)
    assert daemon.files_holding(MARKER) == []

    assert refusal(client, "memory.restore", id=spread)[0] == "not_found"
    assert spread[:8] in context(client, "reader", "/secret") or what == "project"
    assert found(client, "build code", cwd="/other")[0] == "What is the build code?"
    assert bool(found(client, "offline", cwd="/secret")) == (what != "project")
    assert {actor.restarts for actor in client.status().actors.values()} == {0}


def test_sessions_that_moved_lose_only_the_erased_project_also_after_a_restore_or_an_import(client, folder):
    def said():
        return sorted(found(client, "spoken", scope="all", sources=["messages"]))

    for session, places in (("leaving", ("secret", "other")), ("entering", ("other", "secret"))):
        for seq, cwd in enumerate(places):
            record(client, session, seq, f"Spoken in {cwd} while {session}", cwd=folder(cwd))
    rescued = client.write("Worth keeping", cwd=folder("secret")).id
    backup = client.call("backup.create")["path"]
    client.update(rescued, to_project=folder("other"))
    page, records = {"cursor": None}, []
    while not records or page.get("cursor"):
        records += (page := client.call("export.read", cursor=page["cursor"]))["records"]
    client.call("project.erase", project=folder("secret"))
    kept = ["Spoken in other while entering", "Spoken in other while leaving"]
    assert said() == kept
    client.call("backup.restore", path=backup)
    assert said() == kept
    assert client.get(rescued).text == "Worth keeping"
    projects = [each for each in records if each["type"] == "project"]
    client.call("import.add", records=records, projects=projects, run=client.call("import.begin")["run"])
    assert said() == kept


def test_deleted_and_forgotten_copies_are_offered(daemon, client):
    replaced = client.write(f"The {MARKER} vault is in room 12").id
    forgotten = client.write(f"The {MARKER} vault is in room 14").id
    client.call("memory.forget", id=forgotten)
    id = client.write(f"The {MARKER} vault is in room 14", replaces=replaced).id
    client.delete(replaced)
    traces = client.call("memory.erase", id=id)["traces"]
    assert {trace["id"] for trace in traces} == {replaced, forgotten}
    client.call("trace.erase", traces=traces)
    assert daemon.files_holding(MARKER) == []


def test_a_session_takes_what_it_holds_but_not_what_it_only_overwrote(daemon, client):
    mine = client.write("Port 6380", key="port", kind="lesson", cwd="/secret").id
    client.write("Port 6381", key="port", agent="dsh", **THERE)
    assert [trace["id"] for trace in client.call("session.erase", id="a")["traces"]] == [mine]
    assert client.call("memory.restore", id=mine, version=1)["text"] == "Port 6380"

    record(client, "b", 1, "hello", cwd="/secret")
    client.update(moved := client.write(MARKER, cwd="/secret").id, to_session="b")
    client.delete(moved)
    for session in "bcb":
        client.write(f"{MARKER} of {session}", key="own", session=session, cwd="/secret")
    client.call("session.erase", id="b")
    assert daemon.files_holding(MARKER) == []


def test_a_projects_groups_go_with_it_also_from_a_backup(daemon, client, scratch):
    client.call("group.create", group="Deal", description=MARKER, cwd="/secret", request_id="once")
    backup = client.call("backup.create", path=str(scratch / "backup"))["path"]
    client.call("project.erase", project="/secret")
    assert daemon.files_holding(MARKER) == []
    client.call("backup.restore", path=backup)
    assert daemon.files_holding(MARKER) == client.call("project.list")["projects"] == []


def test_the_other_sources_of_an_erased_rollup_are_found_again(client):
    secret, _ = (
        client.write(text, kind="episode", at="2024-03-04T09:00Z", cwd="/p").id
        for text in (f"Met {MARKER} about the merger", "Fixed the build cache")
    )
    client.call("summary.run")
    client.call("trace.erase", traces=client.call("memory.erase", id=secret)["traces"])
    assert found(client, cwd="/p") == ["Fixed the build cache"]
