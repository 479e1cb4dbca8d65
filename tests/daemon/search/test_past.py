from datetime import UTC, datetime

import pytest

from memoryd.messages.forgetting import Survey
from memoryd.rules.search import past_questions
from memoryd.storage.forgetting import ladder
from memoryd.storage.tables import verdicts
from memoryd_protocol.forgetting import GetForecast
from support.daemon import eventually
from support.talk import context, drafts, found, record, refusal, tool

OLD, NEW = "The staging server listens on port 8080", "The staging server listens on port 9090"


def day(number):
    return f"2025-12-{number:02}T10:00:00Z"


def texts(store, query=None, **params):
    return [hit["text"] for hit in store.call("recall", query=query, **params)["hits"]]


def stages(reply):
    return [[(each["text"], (each["held_until"] or "")[:10]) for each in chain] for chain in reply["chains"]]


@pytest.fixture(params=["edited", "overwritten", "replaced"])
def changed(request, store):
    """The id of a memory that changed on the 20th."""
    store.clock.now = datetime.fromisoformat(day(10))
    id = store.write(OLD, key="port", at=day(10))
    store.clock.now = datetime.fromisoformat(day(20 if request.param == "edited" else 28))
    if request.param == "edited":
        store.call("memory.update", id=id, text=NEW)
    else:
        id = store.write(NEW, key="port", at=day(20), replaces=id if request.param == "replaced" else None)
    store.clock.now = datetime(2026, 1, 6, tzinfo=UTC)
    return id


def test_what_held_then_is_found_and_listed_with_its_dates(store, changed):
    for query in ("staging port", "8080", None):
        [hit] = store.call("recall", query=query, as_of="2025-12-18")["hits"]
        assert (hit["text"], hit["held_from"], hit["held_until"]) == (OLD, day(10), day(20))
        assert texts(store, query, as_of="2025-12-09") == []
    assert texts(store, "9090", as_of="2025-12-18") == []
    assert texts(store, "port", as_of="2025-12-20") == texts(store, "port") == [NEW]
    assert stages(store.call("memory.history", subject="8080")) == [[(OLD, "2025-12-20"), (NEW, "")]]


def test_plain_words_look_back_too(store, changed):
    store.write("The metrics port is 7070", at=day(21))
    for query in (
        "which port did we use on 18 December",
        "port as of 3 weeks ago?",
        "12月18号那会儿 port 是多少",
    ):
        assert texts(store, query.replace("3 weeks", "20 days")) == [OLD], query
    assert texts(store, "what was the staging port back then")[0] == OLD
    assert texts(store, "staging port as of last month")[0] == NEW
    # Nothing is known of that time, and what was said later may tell of it.
    assert NEW in texts(store, "which port did we use on 1 December")


def test_what_is_told_a_little_later_still_answers(store):
    store.write("The demo needs a projector", at=day(1))
    store.write("Yesterday the demo ran in the small hall", at=day(19))
    assert "small hall" in texts(store, "where was the demo on 18 December")[0]


@pytest.mark.parametrize("way", ["memory.forget", "memory.delete", "hide"])
def test_what_was_put_away_is_not_found_in_the_past(store, way):
    id = store.write(OLD, key="port", at=day(10))
    store.write(NEW, key="port", at=day(20))
    store.call("memory.update", id=id, hidden=True) if way == "hide" else store.call(way, id=id)
    assert texts(store, "port", as_of="2025-12-18") == texts(store, as_of="2025-12-18") == []
    assert store.call("memory.history", subject="port")["chains"] == []


def test_earlier_words_stay_in_their_project(store, folder):
    here, there = folder("here"), folder("there")
    id = store.write(OLD, cwd=here, at=day(10))
    store.write("Lunch is at noon", cwd=there)
    store.call("memory.update", id=id, text=NEW)
    assert texts(store, "port", cwd=there, as_of="2025-12-18") == []
    store.call("memory.update", id=id, scope="global", cwd=here)
    assert texts(store, "port", cwd=here, as_of="2025-12-18") == [OLD]
    assert texts(store, "port", cwd=there, as_of="2025-12-18") == []
    assert "8080" not in str(store.call("memory.history", subject="port", cwd=there))


def test_a_shared_character_is_no_history(store):
    store.write("欠费提醒放到 15 天")
    assert store.call("memory.history", subject="天气")["chains"] == []
    assert stages(store.call("memory.history", subject="欠费")) == [[("欠费提醒放到 15 天", "")]]


def test_an_erase_leaves_no_past(client):
    id = client.write(OLD, key="port", at=day(10)).id
    client.write(NEW, key="port", at=day(20))
    assert "held from 2025-12-10 until 2025-12-20" in tool(client, "memory_recall", as_of="2025-12-18")
    client.call("memory.erase", id=id)
    assert found(client, "8080", as_of="2025-12-18") == []
    assert client.history(subject="8080").chains == []
    assert refusal(client, "recall", as_of="soon") == ("invalid_params", "as_of")
    assert refusal(client, "memory.history") == ("invalid_params", "id")


@pytest.mark.slow
def test_what_conversations_held_is_told_only_to_a_question_about_then(client, folder):
    cwd = folder("shop")
    said = {
        10: "fyi staging is on port 8080",
        16: "We decided to use Postgres for the orders.",
        17: "Remember that the discount code is WINTER.",
        20: "staging moved to port 9090, not 8080 any more",
        21: "forget what I said about the discount code",
    }
    for number, text in said.items():
        record(client, f"s{number}", 1, text, cwd=cwd, at=day(number))
    drafts(client, cwd)
    eventually(lambda: len(client.call("conflict.list", cwd=cwd)["outdated"]) == 2)
    client.call("summary.run", wait=20)
    assert "WINTER" not in str(found(client, cwd=cwd, as_of="2025-12-18", limit=100))
    [hit] = client.recall("staging port", cwd=cwd, as_of="2025-12-18", sources=["messages"]).hits
    assert (hit.text, hit.outdated_by, hit.held_until.day) == (said[10], None, 20)
    assert said[10] not in found(client, "staging port", cwd=cwd, as_of="2025-12-22")
    assert found(client, "discount code", cwd=cwd, as_of="2025-12-18", sources=["messages"]) == []
    listed = client.list_drafts(cwd=cwd, as_of="2025-12-18").drafts
    assert [each.held_until and each.held_until.day for each in listed] == [None, 20]
    for question in ("What did we decide on 16 December 2025?", "2025年12月16日我们决定了什么"):
        assert found(client, question, cwd=cwd) == [said[16]]
        assert "Postgres" in context(client, question, cwd, text=question)
    question = "which port did staging use on 18 December 2025?"
    assert "held from 2025-12-10 until 2025-12-20" in context(client, "then", cwd, text=question)
    assert context(client, "then", cwd, text=question) == ""
    assert "is on port 8080" not in context(client, "now", cwd, text="which port does staging use?")
    assert "WINTER" not in context(
        client, "gone", cwd, text="what was the discount code on 18 December 2025?"
    )
    assert "8080" not in context(client, "other", folder("other"), text=question)
    record(client, "talk", 1, "The outage was on 18 December 2025.", cwd=cwd)
    assert "held on 2025-12-18" in context(client, "talk", cwd, text="what was the staging port back then?")


@pytest.mark.parametrize(
    "text",
    [
        "fix the test that I broke yesterday",
        "what did we do last week?",
        "is the port that we chose last week still right?",
        "why was the build slow yesterday?",
        "revert to the port we used last week",
        "what is the port as of today?",
        "把昨天写的接口改一下",
        "昨天那个报错是什么原因",
        "当时没想清楚，重写吧",
        "上周定的端口现在是多少",
    ],
)
def test_other_messages_do_not_ask_what_held(text):
    question = past_questions.read(text, datetime(2026, 1, 6, tzinfo=UTC), UTC)
    assert not (question and question.is_asked)


def test_forgetting_keeps_junk_that_a_verdict_rests_on(store):
    older, newer, plain = (store.write(text, kind="note", importance=1) for text in ("ok 1", "ok 2", "ok 3"))
    store.commit(lambda tx: tx.run("UPDATE memories SET quality = 0, confirmed = 0"))
    store.commit(lambda tx: verdicts.add(tx, older, newer, "new_value", tx.now, None, None))
    steps = store.read(lambda tx: ladder.survey(tx, Survey(forecast=GetForecast(days=3650)))).forecast.steps
    assert [step.id for step in steps if step.action == "delete"] == [plain]
