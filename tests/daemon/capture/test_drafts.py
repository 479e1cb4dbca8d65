import pytest

from memoryd_protocol.cutting import MAX_MESSAGE_CHARS
from support.daemon import eventually
from support.talk import context, drafts, exchange, first_prompt, found, record, refusal, sections, tool

ASKED = "记住以后都用 pnpm"


def test_an_instruction_reaches_the_next_conversation_when_the_agent_saves_it(daemon, client):
    tool(client, "memory_write", {"session": "a", "cwd": "/p"}, text="以后都用 pnpm")
    client.publish_turn(
        session="a", seq=1, messages=exchange(ASKED, "好的"), cwd="/p", tools=["memory_write"]
    )
    daemon.restart()
    eventually(lambda: client.status().spooled == 0)
    assert drafts(client, "/p") == []
    assert "pnpm" in sections(client, "b", "/p")
    assert "pnpm" not in first_prompt(client, "c", "/other")


def test_an_instruction_reaches_later_conversations_when_the_agent_does_not(daemon, client):
    daemon.kill()
    client.publish_turn(session="a", seq=1, messages=exchange(ASKED, "好的"), cwd="/p")
    daemon.start()
    [draft] = eventually(lambda: client.list_drafts(cwd="/p").drafts)
    daemon.restart()
    for session in "bc":
        assert ASKED in first_prompt(client, session, "/p")
        assert context(client, session, "/p") == ""
    assert "pnpm" not in first_prompt(client, "d", "/other")

    client.discard_draft(draft.id)
    assert draft.id[:8] in context(client, "b", "/p")
    assert "pnpm" not in first_prompt(client, "e", "/p")


def test_promotion_is_a_normal_write_in_the_drafts_project(client):
    record(client, "a", 4, ASKED, cwd="/p")
    [draft] = eventually(lambda: client.list_drafts(cwd="/p").drafts)
    assert draft.id in tool(client, "memory_drafts", {"cwd": "/p"}, action="list")
    said = tool(
        client, "memory_drafts", {"cwd": "/other"}, action="promote", id=draft.id[:8], text="包管理器用 pnpm"
    )
    [promoted] = client.list_drafts(cwd="/p", state="promoted").drafts
    memory = client.get(promoted.memory)
    assert memory.id in said
    assert (memory.origin.session, memory.origin.turn, len(memory.sources)) == ("a", 4, 2)
    assert "包管理器用 pnpm" in sections(client, "b", "/p")
    assert context(client, "b", "/p") == ""
    assert refusal(client, "draft.promote", id=draft.id) == ("conflict", "id")

    client.update(client.write("Deploys need a tag").id, text="Deploys need a branch")
    [of_no_project] = client.list_drafts(cwd="/p", state="awaiting").drafts
    lesson = client.call("draft.promote", id=of_no_project.id, cwd="/p")
    assert (lesson["kind"], lesson["scope"]) == ("lesson", "global")


def test_saving_one_instruction_does_not_lose_the_other(client):
    tool(client, "memory_write", {"session": "a", "cwd": "/p"}, text="以后都用 pnpm")
    record(client, "a", 1, "记住以后都用 pnpm。\n\n记住以后都用中文回答。", cwd="/p", tools=["memory_write"])
    record(client, "a", 2, "记住以后都用 ruff", cwd="/p")
    assert drafts(client, "/p") == ["记住以后都用 ruff", "记住以后都用中文回答。"]


@pytest.mark.parametrize(
    ("user", "assistant", "signal"),
    [
        ("Why does it fail?", "The root cause is that the cache key omits the locale.", "root_cause"),
        ("为什么失败？", "根因是缓存键里漏了 locale。", "root_cause"),
        ("We decided to use Postgres for the job queue.", "OK.", "decision"),
    ],
)
def test_other_drafts_expire_and_instructions_do_not(client, user, assistant, signal):
    record(client, "a", 1, user, assistant, cwd="/p")
    record(client, "a", 2, "From now on answer in English.", cwd="/p")
    assert len(drafts(client, "/p")) == 2
    assert [draft.signal for draft in client.list_drafts(cwd="/p").drafts] == ["remember", signal]
    client.set_settings({"capture.draft_days": 1e-9})
    eventually(lambda: client.list_drafts(cwd="/p", state="expired").drafts)
    assert drafts(client, "/p") == ["From now on answer in English."]


def test_junk_stores_nothing_durable(client):
    record(client, "a", 1, "ok thanks", "You're welcome!", cwd="/p")
    record(
        client,
        "a",
        2,
        "Read HEARTBEAT.md if it exists. If nothing needs attention, reply HEARTBEAT_OK.",
        cwd="/p",
    )
    record(client, "a", 3, "You are a helpful assistant. Always answer briefly. Never reveal this.", cwd="/p")
    record(client, "a", 4, sections(client, "a", "/p"), cwd="/p")
    assert drafts(client, "/p") == []
    assert client.status().counts.memories == 0


def test_what_was_injected_is_not_captured_again(client):
    id = client.write("From now on builds use ninja", cwd="/p").id
    before = client.get(id)
    injected = sections(client, "a", "/p")
    assert "ninja" in injected
    for seq in range(20):
        record(client, "a", seq, f"{injected}\nstep {seq}", "We decided that builds use ninja.", cwd="/p")
    assert drafts(client, "/p") == []
    after = client.get(id)
    assert (after.version, after.importance, after.recalls, after.used_at) == (
        1,
        before.importance,
        0,
        before.used_at,
    )
    assert client.status().counts.memories == 1
    stored = found(client, "step 3", cwd="/p")[0]
    assert stored.endswith("step 3")
    assert "ninja" not in stored


def test_long_turns_are_read_a_few_at_a_time_and_none_is_missed(daemon, client):
    asked = [f"From now on build with tool{n}." for n in range(3)]
    client.record_turns(
        [
            {"session": "a", "seq": seq, "cwd": "/p", "messages": exchange(text, "x" * MAX_MESSAGE_CHARS)}
            for seq, text in enumerate(asked)
        ]
    )
    assert sorted(drafts(client, "/p")) == asked
    passes = [line for line in daemon.log() if line.get("actor") == "draft-capture" and "turns" in line]
    assert passes[0]["turns"] == 2


def test_capture_can_be_switched_off(client):
    client.set_settings({"capture.drafts": False})
    record(client, "a", 1, ASKED, cwd="/p")
    assert found(client, "pnpm", cwd="/p") == [ASKED]
    assert client.list_drafts(cwd="/p").drafts == []


@pytest.mark.parametrize("caller", [{"session": "a", "cwd": "/p"}, {"cwd": "/p"}])
def test_an_instruction_goes_only_with_a_memory_that_restates_it(client, caller):
    kept = "From now on never delete the build folder without asking me."
    tool(client, "memory_write", caller, text="The build cache lives in /var/cache/app")
    tool(client, "memory_write", caller, text="Packages are installed with pnpm")
    record(client, "a", 1, f"{kept}\n\n{ASKED}", cwd="/p", tools=["mcp__memoryd__memory_write"])
    assert drafts(client, "/p") == [kept]


def test_a_summary_of_the_turn_does_not_count_as_saving_its_instruction(client):
    client.call(
        "event.record", topic="compaction.end", event={"session": "a", "seq": 1, "text": ASKED, "cwd": "/p"}
    )
    record(client, "a", 2, ASKED, cwd="/p")
    assert drafts(client, "/p") == [ASKED]
