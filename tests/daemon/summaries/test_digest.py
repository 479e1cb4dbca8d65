import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryd.rules.summaries.digest import digest, is_chinese
from memoryd.rules.summaries.rollup import combine


def talk(*texts):
    return [(("user", "assistant")[index % 2], None, text) for index, text in enumerate(texts)]


ENGLISH = talk(
    "Hi!",
    "Hello! How can I help you today?",
    "The checkout page returns a 502 since Tuesday's deploy. Can you find out why?\n"
    "2026-03-02 10:00:01 ERROR upstream timed out\n```\ncurl -i localhost/checkout\n```",
    "Let me look at the logs first.",
    "ok",
    "The root cause is that `OrderRepo.load` opens a connection per item, which drains the pool.\n\n"
    "```python\nfor item in items:\n    connect()\n```\nWe could batch the query or raise the pool size. "
    "Which do you prefer?",
    "Let's go with batching the query. Never change the pool size without asking.",
    "Got it. I replaced the loop with one query in `orders/repo.py`.",
    "Also add a regression test for carts with 50 items.",
    "Added `test_large_cart`. All 214 tests pass. Let me know if you need anything else!",
    "Thanks, bye!",
    "You're welcome!",
)
CHINESE = talk(
    "你好",
    "你好！有什么可以帮你的吗？",
    "导出订单的接口一到月底就超时，帮我查一下原因。\n```\nGET /api/export 504\n```",
    "我先看一下相关代码。",
    "好的",
    "根本原因是 `orders` 表的 created_at 没有索引，每次导出都全表扫描。可以加索引，也可以改成异步导出。",
    "那就用异步导出吧，索引也加上。记住：迁移脚本必须能回滚。",
    "好的。已经完成异步导出，任务放在 Celery 队列里，索引的迁移脚本也写好了。",
    "不对，我们用的是 RQ，不是 Celery。",
    "已改成 RQ。38 个测试全部通过，导出 10 万行耗时 4 秒。还有其他问题随时告诉我。",
    "谢谢，辛苦了",
    "不客气！",
)


def test_an_english_session_keeps_request_cause_decision_and_ending():
    title, text = digest("", ENGLISH)
    assert title == "The checkout page returns a 502 since Tuesday's deploy"
    assert text.startswith("- User asked: The checkout page returns a 502")
    assert "- Assistant found: The root cause is that `OrderRepo.load`" in text
    assert "- User decided: Let's go with batching the query." in text
    assert text.endswith("- Assistant concluded: Added `test_large_cart`. All 214 tests pass.")
    assert not any(noise in text for noise in ("Hello", "ERROR", "curl", "connect()", "Let me", "bye"))


def test_a_chinese_session_is_labelled_in_chinese():
    title, text = digest("", CHINESE)
    assert title.startswith("导出订单的接口一到月底就超时")
    for line in (
        "用户提出：导出订单",
        "助手发现：根本原因",
        "用户决定：那就用异步",
        "用户纠正：不对",
        "助手最后说：已改成",
    ):
        assert f"- {line}" in text
    assert not any(noise in text for noise in ("你好", "504", "我先看", "随时", "辛苦"))


@pytest.mark.parametrize(
    "messages",
    [
        [],
        talk("Hey, how are you?", "I'm doing well, thanks for asking! What can I do for you?", "thanks, bye"),
        talk("今天天气真好啊", "是啊，适合出去走走！"),
        talk("早上好", "早上好！很高兴见到你。", "谢谢"),
        talk("Read HEARTBEAT.md if it exists.", "Checked 3 mailboxes and the calendar; nothing is due."),
        [("tool", None, "The root cause is a missing index on the orders table.")],
    ],
)
def test_small_talk_makes_no_summary_and_changes_none(messages):
    assert digest("", messages) == ("", "")
    before = digest("", ENGLISH)
    assert digest(before[1], messages) == before


def test_a_list_is_quoted_with_its_introduction():
    _, text = digest("", talk("which port is free", "These are free:\n- port 8081\n- port 8082\nWant one?"))
    assert text.split("\n") == [
        "- User asked: which port is free",
        "- Assistant concluded: These are free: port 8081; port 8082",
    ]


def test_named_speakers_are_quoted_by_name():
    _, text = digest("", [("user", "Host", "Wow, so cool! I moved to Lisbon last week for a teaching job.")])
    assert text == "- Host said: I moved to Lisbon last week for a teaching job."


@pytest.mark.parametrize(
    ("start", "decision"), [(ENGLISH, "batching the query"), (CHINESE, "那就用异步导出")]
)
def test_an_evolving_episode_keeps_its_opening_and_decisions(start, decision):
    title, text = digest("", start)
    opening = text.split("\n")[0]
    for step in range(60):
        turn = talk(f"Please rename the column field_{step}.", f"Renamed field_{step}, and the tests pass.")
        latest, text = digest(text, turn)
        assert (latest, text.split("\n")[0]) == (title, opening)
        assert len(text) <= 1_400
    assert decision in text
    assert "field_59" in text.split("\n")[-1]
    assert text.count("concluded") + text.count("最后说") == 1


def test_a_change_of_mind_is_kept_beside_the_decision():
    _, text = digest("", talk("We decided to use Redis for the nightly billing export queue."))
    _, text = digest(text, talk("We decided to use Postgres for the nightly billing export queue."))
    assert text.index("Redis") < text.index("Postgres")


def test_a_models_prose_is_continued():
    prose = "The team moved billing to Postgres.\n\n- Backups run nightly."
    title, text = digest(prose, ENGLISH)
    assert title == "The team moved billing to Postgres"
    assert text.startswith(f"{prose}\n\n- User asked:")
    assert len(digest("A long account of the billing move. " * 200, ENGLISH)[1]) <= 1_400


def test_roll_ups_of_roll_ups_carry_only_their_own_labels():
    day = combine([("Checkout", digest("", ENGLISH)[1]), ("导出", digest("", CHINESE)[1])])
    week = combine([("2026-03-02", day), ("2026-03-03", "## Billing\nBilling moved to Postgres 16.")])
    month = combine([("2026-W10", week)])
    assert [row for row in month.split("\n") if not row.startswith("- ")] == ["**2026-W10**"]
    assert all(fact in month for fact in ("batching", "异步导出", "Postgres 16"))
    assert "- - " not in month


def test_a_long_source_does_not_crowd_out_the_others():
    long = "\n".join(
        f"- User decided: We decided to use shard_{each} for tenant {each}." for each in range(99)
    )
    text = combine([("long", long), *((f"day {each}", f"Printer {each} was repaired.") for each in range(9))])
    assert len(text) <= 2_000
    assert all(f"Printer {each}" in text for each in range(9))


def test_hundreds_of_sources_are_covered_from_first_to_last():
    text = combine([(f"n{each}", f"Invoice {each} was sent to the customer.") for each in range(600)])
    assert len(text) <= 2_000
    assert text.startswith("**n0 – n49**")
    assert "**n550 – n599**" in text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("把 getUserName 改成 fetch_user_name，见 src/api/user.ts", True),
        ("报错了\n```\nthe quick brown fox jumps over the lazy dog\n```", True),
        ("Translate the label 保存 on the settings page", False),
        ("設定ファイルを確認してください", False),
        ("", False),
    ],
)
def test_is_chinese(text, expected):
    assert is_chinese(text) is expected


_PIECES = [text for _, _, text in ENGLISH + CHINESE] + ["```", "\n", "**", "- User said: ", "please ", "。"]
_TEXTS = st.lists(st.sampled_from(_PIECES) | st.text(max_size=30), max_size=12).map("".join)


@settings(max_examples=60, deadline=None)
@given(_TEXTS, st.lists(st.tuples(st.sampled_from(["user", "assistant"]), st.none() | _TEXTS, _TEXTS)))
def test_any_input_stays_in_size(previous, messages):
    title, text = digest(previous, messages)
    assert len(title) <= 60
    assert len(text) <= 1_400
    assert bool(title) == bool(text)
    assert len(combine([(name or "", said) for _, name, said in messages])) <= 2_000
