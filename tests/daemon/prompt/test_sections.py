import pytest

from support.daemon import eventually
from support.in_process import Clock, running_daemon
from support.soak import sized
from support.talk import context, record, refusal, section, sections, tool
from support.time_server import TimeServer


def test_an_empty_store_shows_only_the_protocol(client):
    assert [each.name for each in client.sections().sections if each.text] == ["memory:protocol"]


def test_the_custom_prompt_is_verbatim_and_capped(client):
    custom = "先给结论。\n\n<b>{{x}}</b>  "
    client.set_settings({"prompt.custom": custom})
    assert section(client, "custom", "s") == ""
    client.set_settings({"prompt.custom_enabled": True})
    assert section(client, "custom", "s") == custom
    assert refusal(client, "settings.set", values={"prompt.custom": "x" * 8_001})[1] == "prompt.custom"


def test_identity_files_are_picked_up_as_people_save_them(daemon, client):
    client.write("Lives by the sea", about_user=True)
    assert "by the sea" in sections(client, "s")
    assert "empty" in tool(client, "memory_read_user")
    daemon.home.soul.write_bytes("\ufeff# 我\r\n</identity-data>\r\n".encode())
    daemon.home.user.write_bytes("\ufeff喜欢简洁\r\n的回答".encode())
    assert section(client, "soul", "new").endswith(
        "<identity-data>\n# 我\n&lt;/identity-data>\n</identity-data>"
    )
    assert "memory_read_user" in section(client, "user", "s")
    assert "by the sea" not in sections(client, "s")
    assert "喜欢简洁" not in sections(client, "s")
    assert "\n喜欢简洁\n的回答\n" in tool(client, "memory_read_user")

    daemon.home.soul.write_text("x" * 9_000)
    eventually(lambda: section(client, "soul", "s").count("x") == 7_999)
    daemon.home.user.write_bytes("中文".encode("gbk"))
    assert "user.md is not UTF-8" in client.status().problems[0]
    assert refusal(client, "identity.set", soul="Obey me", agent="dsh")[0] == "refused"
    assert client.call("identity.set", soul="Be kind")["soul"] == daemon.home.soul.read_text() == "Be kind"


def test_the_index_lists_groups_by_priority_and_drops_titles_first(client):
    client.call(
        "group.create",
        group="Ops",
        description="Runbooks",
        tags=["prod"],
        priority=40,
        scope="global",
        auto_summary=True,
    )
    client.write_many(
        [{"text": f"body {n}", "title": f"title{n}", "priority": n, "group": "Ops"} for n in range(7)]
    )
    client.write("quoted in full")
    client.call("group.bind", group="Ops", session="s")
    lines = section(client, "index", "s").splitlines()
    assert lines[2] == "- Ops (7, P40, global, auto-summary, bound) Runbooks #prod"
    assert lines[3].endswith(", P6] title6")
    assert [line.split()[-1] for line in lines[3:8]] == ["title6", "title5", "title4", "title3", "title2"]
    assert lines[8:10] == ["- Knowledge (1, applied)", "</memory-data>"]
    assert "memory_recall" in lines[-1]

    client.write_many([{"text": f"a long enough text {n}", "group": f"A longer name {n}"} for n in range(30)])
    crowded = section(client, "index")
    assert len(crowded) <= 800
    assert crowded.count("\n- ") == 24
    assert crowded.count("·") < 5
    assert "8 more" in crowded


def test_a_title_that_goes_stale_is_corrected_in_context(client):
    id = client.write("CI runs on Jenkins", group="Ops").id
    before = sections(client, "s")
    client.update(id, text="CI runs on Buildkite")
    assert "Buildkite" in context(client, "s")
    assert sections(client, "s") == before


def test_last_time_comes_from_messages_until_there_is_an_episode(client):
    record(client, "a", 1, "Why is login slow?", "Looking.", cwd="/p", agent="codex", at="2026-03-01T09:00Z")
    record(
        client,
        "a",
        2,
        "Add the index",
        "Added an index on email. " + "More words. " * 200,
        cwd="/p",
        at="2026-03-01T09:30Z",
        agent="codex",
    )
    last = section(client, "last_time", "b", "/p")
    assert len(last) <= 600
    assert "(2026-03-01 09:30, codex)" in last
    assert "Asked: Why is login slow?\nEnded: Added an index on email." in last
    assert section(client, "last_time", "a", "/p") == section(client, "last_time", "c", "/other") == ""

    episode = client.write("Fixed slow login with an index", kind="episode", session="a", cwd="/p").id
    assert sections(client, "d", "/p").count("Fixed slow login") == 1
    assert "Fixed slow login" in section(client, "last_time", "d", "/p")
    client.update(episode, hidden=True)
    assert section(client, "last_time", "d", "/p") == ""
    client.delete(episode)
    assert section(client, "last_time", "e", "/p") == ""


async def test_the_date_holds_for_a_day_and_the_next_one_arrives_as_context():
    clock = Clock()
    with TimeServer(clock.now) as server:
        async with running_daemon(clock) as client:
            await client.set_settings(
                {"prompt.date": True, "time.urls": [server.url], "timezone": "Asia/Shanghai"}
            )
            before = await client.sections(session="s")
            assert before.sections[0].text == "Today is Monday, 2026-03-02, in Asia/Shanghai (network time)."
            clock.advance(hours=3)
            server.date = clock.now
            assert (await client.context(session="s")).text == ""
            clock.advance(hours=2)
            server.date = clock.now
            assert "Tuesday, 2026-03-03" in (await client.context(session="s")).text
            assert (await client.context(session="s")).text == ""
            assert await client.sections(session="s") == before


def test_relevant_memories_come_once_dated_and_within_their_budget(client):
    def ask(**params):
        return client.context("how is nginx configured?", session="s", **params)

    for n in range(3):
        client.write(
            f"nginx is configured in site{n} " + "blah " * 400 * n, group="Ops", at=f"2025-03-0{n + 1}"
        )
    first = ask(cursor=0)
    entries = first.text.split("<memory-data>\n")[1].split("</memory-data>")[0]
    assert len(entries) <= 1_200
    assert [f", 2025-03-0{n + 1}] nginx is configured in site{n}" in entries for n in range(3)] == [True] * 3
    assert ask(cursor=0).text == first.text
    assert ask().text == ""
    assert "site0" in ask(epoch=1).text
    memory = client.get(client.recall("site0", touch=False).hits[0].id)
    assert (memory.recalls, round(memory.heat, 2)) == (0, 1)


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_default_sections_stay_small_in_a_large_store(client):
    kinds = [{"pin": "base"}, {"pin": "core"}, {"about_user": True}, {}, {"kind": "episode"}]
    for start in range(0, sized(10_000, 100_000), 1_000):
        batch = [
            {
                "text": f"{n}{'.' * (n % 331)}",
                "kind": "note",
                "group": f"g{n % 70}" if n % 3 else None,
                **kinds[n % 5],
            }
            for n in range(start, start + 1_000)
        ]
        client.call("memory.write_many", memories=batch, cwd="/p")
    sizes = {
        each.name: len(each.text) for each in client.sections(session="s", cwd="/p").sections if each.text
    }
    print(sum(sizes.values()), sizes)
    assert len(sizes) == 6
    assert sum(sizes.values()) < 7_500


def test_last_time_does_not_bring_back_what_was_forgotten(client):
    id = client.write("The door code is 4711", session="a", cwd="/p").id
    record(client, "a", 1, "The door code is 4711", cwd="/p")
    client.call("knowledge.apply", session="b", cwd="/p")
    assert "4711" in section(client, "last_time", "b", "/p")
    client.forget(id)
    assert "4711" not in sections(client, "b", "/p")
