import pytest

from support.talk import record

ENGLISH = "The login page was slow because the sessions table had no index."
CHINESE = "登录页很慢，原因是 sessions 表没有索引。"
LOG = "ERROR could not connect to the server because the pool is full\n" * 20


@pytest.mark.parametrize(
    ("said", "reply", "wish", "kept"),
    [
        ("Why is the login page slow?", CHINESE, None, False),
        ("Ask 王小明 why the login page is slow", CHINESE, None, False),
        ("为什么登录页这么慢？", ENGLISH, None, False),
        ("为什么登录页这么慢？", f"{ENGLISH} The user calls it 登录页.", None, False),
        ("为什么登录页这么慢？", "给 sessions table 加 index，修复 login page slow query 的问题", None, True),
        (f"帮我看看这个报错：\n{LOG}", CHINESE, None, True),
        ("Why is the login page slow?", CHINESE, "用中文写", True),
    ],
)
def test_a_summary_in_another_language_is_refused(client, endpoint, said, reply, wish, kept):
    endpoint.default = reply
    client.set_settings(endpoint.settings())
    record(client, "s", 1, said, "sessions: no index", cwd="/p")
    result = client.call("summary.session", session="s", cwd="/p", instructions=wish)
    assert [each["text"] for each in result["episodes"]] == [reply] * kept
    assert kept or "language" in result["run"]["reason"]


@pytest.mark.parametrize(("text", "reply"), [(ENGLISH, CHINESE), (CHINESE, ENGLISH)])
def test_so_is_a_roll_up(client, endpoint, text, reply):
    endpoint.default = reply
    client.set_settings(endpoint.settings())
    for hour in (10, 11):
        client.write(f"{text} {hour}", kind="episode", at=f"2026-03-02T{hour}:00", cwd="/p")
    assert "language" in client.call("summary.run", cwd="/p", wait=30)["reason"]
    assert reply not in [hit.text for hit in client.recall(cwd="/p", include_archived=True).hits]


def test_a_conversation_in_both_languages_is_not_translated(client, endpoint):
    endpoint.default = CHINESE
    client.set_settings(endpoint.settings())
    for seq, said in enumerate(["为什么登录页这么慢？先看看会话表有没有索引", "and keep it off the main db"]):
        record(client, "s", seq, said, "OK.", cwd="/p")
    client.call("summary.session", session="s", cwd="/p")
    asked = endpoint.requests[-1]["messages"][-1]["content"]
    assert "in the one in which it was said" in asked
    assert "Write in Chinese" not in asked
