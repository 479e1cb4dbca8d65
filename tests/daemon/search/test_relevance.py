from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.search.relevance import Bar, Message, newer_first
from memoryd.rules.text.analysis import terms
from memoryd.rules.text.translation import Bridge
from memoryd_protocol.memories import Memory, Origin
from support.short_questions import SMALL_TALK

PASTE = "".join(f"frame{n} raised in module{n}\n" for n in range(5_000))


def clears(message, memory, others=()):
    store = [memory, *others]
    holders = Counter(term for text in store for term in set(terms(text)))
    return Bar(Message(message), holders, len(store), Bridge([])).cleared_by(terms(memory))


def memory(text, day):
    at = datetime(2026, 3, day, tzinfo=UTC)
    times = {"at": at, "created_at": at, "updated_at": at, "used_at": at}
    return Memory(
        id=text, version=1, text=text, scope="global", group="", origin=Origin(by="person"), **times
    )


@pytest.mark.parametrize("message", SMALL_TALK)
def test_small_talk_does_not_even_match_itself(message):
    assert not clears(message, message)


@pytest.mark.parametrize(
    ("message", "text", "expected"),
    [
        ("restart nginx", "The edge box serves everything through nginx", True),
        ("restart nginx", "Restart the laptop weekly", False),
        ("重启nginx", "边缘节点的流量都走 nginx", True),
        ("重启 nginx", "重启电脑之前先保存", False),
        ("ＮＧＩＮＸ？", "nginx is on the edge box", True),
        ("ping edge-07", "edge-07 is the canary", True),
        ("redis port?", "Redis listens on 6380", True),
        ("redis port?", "The ferry leaves from the old port", False),
        ("run the tests", "Always run tests with make check", True),
        ("fix the failing test", "Last spring Sam failed the driving test", False),
        ("车位是几号？", "座位在车间旁边", False),
        ("draw a bar chart of monthly nginx traffic by country", "nginx is on the edge box", False),
    ],
)
def test_what_clears_the_bar(message, text, expected):
    assert clears(message, text) == expected


def test_one_word_is_not_enough_where_many_memories_have_it():
    assert not clears("restart nginx", "nginx is on the edge box", [f"nginx note {n}" for n in range(30)])


def test_a_request_is_read_before_or_after_a_paste_and_the_paste_matches_nothing():
    text = "nginx is on the edge box"
    assert clears(f"{PASTE}restart nginx", text)
    assert clears(f"restart nginx\n{PASTE}", text)
    assert not clears(f"{PASTE}{text}\n{PASTE}", text)
    assert len(Message(PASTE).terms) < 100


@given(st.text(), st.text())
def test_any_text_can_be_judged(message, text):
    assert not clears(message, "")
    clears(message, text)


def test_only_a_similar_memory_yields_to_a_newer_one():
    old, new = memory("Redis listens on port 6380", 1), memory("Redis listens on port 6381", 2)
    other = memory("Back up Redis before every upgrade", 3)
    assert newer_first([old, other, new], Message("redis"), 3) == [new, old, other]
    assert newer_first([old, other, new], Message("redis"), 1) == [new]
