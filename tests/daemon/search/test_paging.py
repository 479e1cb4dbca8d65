"""Pages of any size are slices of one order."""

import random

import pytest

WORDS = [
    "kafka",
    "redis",
    "queue",
    "code",
    "deploy",
    "cache",
    "index",
    "retry",
    "部署",
    "缓存",
    "数据库",
    "队列",
]


def paged(client, size, **params):
    ids = []
    while hits := client.recall(limit=size, offset=len(ids), **params).hits:
        ids += [hit.id for hit in hits]
    return ids


@pytest.mark.parametrize("size", [7, 48])
def test_equal_hits_come_once_each_though_paging_warms_them(client, size):
    memories = [{"text": f"Item {n} kafka redis queue code x{n}"} for n in range(365)]
    client.call("memory.write_many", memories=memories)
    ids = paged(client, size, query="item")
    assert len(ids) == len(set(ids)) == 365


@pytest.mark.slow
def test_any_query_filter_and_page_size_gives_the_same_order(client):
    chance = random.Random(1)
    client.set_settings({"summary.mode": "off"})

    def text(n):
        return " ".join([*chance.choices(WORDS, k=chance.randint(1, 9)), f"x{n}"])

    memories = [
        {"text": text(n), "importance": chance.randint(1, 5), "tags": [chance.choice("ab")]}
        for n in range(500)
    ]
    client.call("memory.write_many", memories=memories, cwd="/p")
    turns = [
        {
            "session": f"s{n % 9}",
            "seq": n,
            "messages": [{"role": role, "text": text(n)} for role in ("user", "assistant")],
        }
        for n in range(150)
    ]
    client.call("turn.record", turns=turns, cwd="/p")
    for params in (
        {"query": "kafka"},
        {"query": "redis 缓存 retry x7"},
        {"query": "queue deploy", "tags": ["a"]},
        {"query": "数据库", "sources": ["messages"]},
        {"query": "today"},
        {"query": "cache today"},
        {},
    ):
        params |= {"cwd": "/p", "touch": False}
        whole = client.recall(limit=1000, **params).hits
        ids = [hit.id for hit in whole]
        assert len(ids) == len(set(ids)) > 50, params
        assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
        assert paged(client, chance.randint(30, 130), **params) == ids, params
        for offset in (0, *chance.sample(range(len(ids)), 4)):
            limit = chance.randint(1, 25)
            page = client.recall(limit=limit, offset=offset, **params).hits
            assert [hit.id for hit in page] == ids[offset : offset + limit], params
