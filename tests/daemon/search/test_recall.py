import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.talk import found, record, refusal


@pytest.mark.parametrize("query", ["缓存", "ruff", "发版之前要做什么", "ＲＵＦＦ"])
def test_chinese_phrases_match(store, query):
    store.write("周五不可以上线")
    store.write("发版前先跑ruff检查再清理缓存")
    assert found(store, query)[0] == "发版前先跑ruff检查再清理缓存"


def test_identifiers_match_whole_and_in_parts(store):
    texts = [
        "edge-07 is the canary",
        "edge-08 has 07 disks",
        "We write c++",
        "We write c",
        "Pinned to v2.4.1",
    ]
    texts += ["Give it as host:port", "Call getUserName first", "She was running late"]
    for text in texts:
        store.write(text)
    queries = {
        "edge-07": 0,
        "c++": 2,
        "v2.4.1": 4,
        "host:port": 5,
        "getusername": 6,
        "user name": 6,
        "runs": 7,
    }
    assert {query: texts.index(found(store, query)[0]) for query in queries} == queries


def test_any_string_is_a_valid_query(client):
    client.write('a "half quoted NOT note * (x) AND y:z')

    @settings(max_examples=150, suppress_health_check=[HealthCheck.too_slow])
    @given(st.text() | st.text('"*-:^()+ NOTANDxyz中\0'))
    def search(query):
        assert len(found(client, query)) <= 1

    search()
    assert len(found(client, '"half')) == 1
    assert found(client, "NOT") == found(client, "*") == []


def test_title_and_tags_outweigh_the_body_and_cues_are_searched(client):
    client.write("The queue is kafka here", title="Messaging")
    client.write("The queue is durable here", title="Kafka")
    client.write("The queue is sharded here", title="Scaling", tags=["kafka"], cues=["中间件"])
    assert [hit.title for hit in client.recall("kafka").hits] == ["Kafka", "Scaling", "Messaging"]
    assert found(client, "中间件") == ["The queue is sharded here"]


def test_hits_carry_id_date_origin_and_level(client):
    episode = client.write("Moved billing to Stripe", kind="episode", at="2026-03-01T10:00:00Z", agent="dsh")
    message = {"role": "user", "text": "billing is broken", "name": "ops", "ref": "m1"}
    client.record_turns([{"session": "s", "seq": 7, "at": "2026-03-02T10:00:00Z", "messages": [message]}])
    hits = {hit.source: hit for hit in client.recall("billing").hits}
    assert (hits["episodes"].id, hits["episodes"].level, hits["episodes"].origin.by) == (
        episode.id,
        "event",
        "agent",
    )
    said = hits["messages"]
    assert (said.ref, said.name, said.at.day, said.origin.by, said.origin.turn) == ("m1", "ops", 2, "user", 7)
    assert found(client, id=said.id[:8]) == ["billing is broken"]


@pytest.mark.parametrize("query", [None, "deploy"])
def test_filters(client, query):
    a = client.write(
        "deploy a", kind="lesson", tags=["ops", "db"], group="Runbook", at="2026-01-10T23:00:00Z"
    )
    client.write("deploy b", kind="note", tags=["ops"], at="2026-02-10T12:00:00Z")
    record(client, "s", 1, "deploy c", "", at="2026-03-10T12:00:00Z")

    def letters(**filters):
        return "".join(sorted(text[-1] for text in found(client, query, **filters)))

    assert letters() == "abc"
    assert letters(kind="lesson") == letters(tags=["OPS", "db"]) == letters(group="runbook") == "a"
    assert letters(id=a.id) == letters(until="2026-01-10") == "a"
    assert letters(kind=["lesson", "note"]) == letters(sources=["memories"]) == "ab"
    assert letters(since="2026-02-10") == "bc"
    assert letters(group="nowhere") == letters(tags=["op"]) == ""
    client.set_settings({"timezone": "Asia/Shanghai"})
    assert letters(until="2026-01-10") == ""
    assert refusal(client, "recall", since="last week") == ("invalid_params", "since")


def test_a_filter_reaches_past_many_better_matches(store):
    store.call("memory.write_many", memories=[{"text": f"cache cache {n}"} for n in range(600)])
    store.write(
        "A long and rambling lesson that mentions the cache only once", kind="lesson", at="2020-01-01"
    )
    assert len(found(store, "cache", kind="lesson")) == 1


def test_only_a_search_warms(client):
    id = client.write("An old note about tea", kind="note", at="2025-01-01", by="agent").id
    client.recall()
    client.recall("  ")
    client.recall("tea", touch=False)
    assert client.get(id).heat < 0.05
    client.recall("tea")
    warmed = client.get(id)
    assert (warmed.recalls, warmed.version) == (1, 1)
    assert warmed.heat > 1.6


def test_listing_is_newest_first_and_pages(store):
    store.call(
        "memory.write_many", memories=[{"text": f"note {n}", "at": f"2026-01-0{n}"} for n in range(1, 6)]
    )
    assert found(store, limit=2, offset=1) == ["note 4", "note 3"]
