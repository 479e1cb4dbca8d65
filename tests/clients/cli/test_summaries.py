import re

import pytest

ENGLISH = ("Why does the checkout page return a 502?", "The root cause is a drained connection pool.")
CHINESE = ("导出订单的接口总是超时，帮我查一下原因。", "根本原因是订单表缺少索引。")


@pytest.fixture
def talk(client, memoryd):
    def record(session, texts, **more):
        messages = [
            {"role": role, "text": text} for role, text in zip(("user", "assistant"), texts, strict=True)
        ]
        client.call(
            "turn.record",
            turns=[{"session": session, "seq": 1, "cwd": memoryd.cwd, "messages": messages} | more],
        )

    return record


def test_a_conversation_is_summarised_and_traced_to_its_messages(memoryd, talk):
    talk("s", CHINESE)
    said = memoryd("summarize", "--session", "s")
    assert "- 助手发现：根本原因是订单表缺少索引。" in said
    id = re.match(r"Stored (\w{8})", said)[1]
    assert "Nothing new" in memoryd.run("summarize", "--session", "s").stderr
    assert re.search(rf"{id} .* session +2 +用户提出：导出订单", memoryd("timeline"))
    assert re.search(r"message +- +user: 导出订单.*\n.*assistant: 根本原因", memoryd("timeline", id))
    own = memoryd.json(
        "summarize", "--session", "s", "--text", "-", "--title", "Index", stdin=b"Add an index."
    )
    assert [(each["title"], each["text"]) for each in own["episodes"]] == [("Index", "Add an index.")]
    assert "--offset 1" in memoryd.run("timeline", "-n", "1").stderr
    assert re.search(r"kind +episode +2\n", memoryd("stats"))


def test_old_conversations_roll_up(memoryd, talk):
    talk("a", ENGLISH, at="2024-03-04T10:00:00Z")
    talk("b", CHINESE, at="2024-03-05T10:00:00Z")
    assert "is done" in memoryd("summarize")
    assert re.search(r"2024-W10 +week +2 .*502", memoryd("timeline", "--level", "week"))
    days = memoryd.json("timeline", "--level", "day", "--period", "2024-03")["entries"]
    assert [each["bucket"] for each in days] == ["2024-03-05", "2024-03-04"]
    assert "--period" in memoryd.fails("timeline", "--period", "March")


def test_a_models_cost_is_shown(memoryd, talk, client, endpoint):
    client.call("settings.set", values=endpoint.settings())
    talk("s", ENGLISH)
    done = memoryd.run("summarize", "--session", "s", "--instructions", "Name the status code.")
    assert "Name the status code." in str(endpoint.requests)
    assert "110 tokens via endpoint/scripted" in done.stderr
    assert "110 tokens via endpoint/scripted" in memoryd("runs")
    assert re.search(r"endpoint/scripted +settings +.*ready", memoryd("models"))
    client.call("settings.set", values={"model.daily_tokens": 100})
    assert re.search(
        r"110 of 100 .*daily_tokens.* 1 +100 +10 +endpoint/scripted", memoryd("usage"), re.DOTALL
    )


def test_with_no_model_the_commands_say_how_to_get_one(memoryd, daemon):
    assert "model.base_url" in memoryd.run("models").stderr
    assert memoryd("usage") == "Today: 0 of 200,000 tokens.\n"
    assert re.search(r"^Note: .*model", memoryd("status"), re.MULTILINE)


def test_an_unclear_request_is_refused(memoryd):
    assert "need --session" in memoryd.fails("summarize", "--full", code=2)
    assert "cannot be combined" in memoryd.fails(
        "summarize", "--session", "s", "--text", "x", "--full", code=2
    )
    assert "cannot be combined" in memoryd.fails("stats", "--all", "--project", "shop", code=2)
