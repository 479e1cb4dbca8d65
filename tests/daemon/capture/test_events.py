import json
import os
import stat

import pynng
import pytest

from memoryd_protocol.local import spool
from support.conversations import conversation
from support.daemon import eventually
from support.soak import sized
from support.talk import exchange, found, record, refusal

TURN = {"session": "s", "seq": 1, "messages": exchange("hello there", "general greeting")}


def test_a_turn_is_stored_once_whichever_way_it_comes(daemon, client):
    with pynng.Pub0(dial=f"ipc://{daemon.home.events_socket}", block_on_dial=True) as publisher:

        def published():
            publisher.send(b"turn.end " + json.dumps(TURN).encode())
            return client.status().counts.messages

        eventually(published)
    client.publish_turn(**TURN)
    eventually(lambda: client.status().spooled == 0)
    assert client.call("turn.record", turns=[TURN]) == {"stored": 0, "duplicates": 1, "ignored": 0}
    assert client.call("event.record", topic="turn.end", event=TURN)["duplicates"] == 1
    assert client.call("event.record", topic="session.end", event={"session": "s", "seq": 1})["stored"] == 1
    assert client.status().counts.messages == 2


def test_a_repeat_with_other_content_is_a_conflict_and_is_kept_aside(daemon, client):
    client.record_turns([TURN])
    other = TURN | {"messages": exchange("the password is Fake-Pw-123")}
    assert refusal(client, "turn.record", turns=[other]) == ("conflict", "seq")
    client.publish_turn(**other)
    [problem] = eventually(lambda: (status := client.status()).spooled == 0 and status.problems)
    [kept] = daemon.home.rejected.iterdir()
    assert str(daemon.home.rejected) in problem
    assert kept.name.endswith(".conflict")
    assert "the password is [redacted]" in kept.read_text()
    assert found(client, "password") == []


def test_the_spool_is_private_and_swept_at_start_past_what_is_unreadable(stopped_daemon):
    daemon, client = stopped_daemon, stopped_daemon.client
    spool.put(daemon.home, b"turn.end {half")
    spool.put(daemon.home, b'turn.end {"session": "s"}')
    spool.put(daemon.home, b'session.end {"session": "s", "seq": 1, "x": ' + b"[" * 300 + b"]" * 300 + b"}")
    client.publish_turn(**TURN)
    assert {stat.S_IMODE(os.stat(path).st_mode) for path in spool.waiting(daemon.home)} == {0o600}
    daemon.start()
    eventually(lambda: client.status().spooled == 0)
    assert client.status().counts.messages == 2
    assert sorted(path.suffix for path in daemon.home.rejected.iterdir()) == [
        ".invalid_params",
        ".parse_error",
        ".too_large",
    ]


def test_an_oversized_message_is_cut_and_marked(client):
    record(client, "s", 1, "opening " + "filler " * 50_000 + "closing", "")
    [text] = found(client, "opening closing", id=client.recall("closing").hits[0].id)
    assert text.startswith("opening")
    assert text.endswith("closing")
    assert "characters cut" in text


@pytest.mark.slow
def test_turns_published_through_kills_are_stored_once(daemon, client):
    projects = {f"/p{seed}": conversation(seed, sessions=20, turns_each=20) for seed in range(sized(3, 15))}
    published = 0
    for cwd, turns in projects.items():
        for turn in turns:
            client.publish_turn(**turn, cwd=cwd)
            published += 1
            if published % 100 == 40:
                daemon.kill()
            if published % 100 == 80:
                daemon.start()
    eventually(lambda: client.status().spooled == 0, seconds=120)
    assert client.status().counts.messages == published
    assert client.status().problems == []
    for cwd, turns in projects.items():
        listed = client.recall(cwd=cwd, sources=["messages"], limit=1000).hits
        assert sorted(hit.ref for hit in listed) == sorted(turn["messages"][0]["ref"] for turn in turns)
