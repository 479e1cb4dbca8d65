import json

import pynng
import pytest

from memoryd_protocol.codec import MAX_REQUEST_BYTES
from support.daemon import eventually
from support.talk import found, refusal


@pytest.fixture
def send(daemon):
    """Through nng itself, as a client in another language would."""
    address = f"ipc://{daemon.home.rpc_socket}"
    with pynng.Req0(dial=address, block_on_dial=True, resend_time=-1, recv_timeout=30_000) as socket:

        def exchange(request):
            socket.send(request)
            return json.loads(socket.recv())

        yield exchange


def request(method, params):
    return json.dumps({"jsonrpc": "2.0", "id": "x", "method": method, "params": params}).encode()


def test_each_bad_request_gets_a_clear_error_and_the_daemon_serves_on(send):
    cases = [
        (b"{nope", -32700, {"type": "parse_error"}),
        (b"\xff\xfe", -32700, {"type": "parse_error"}),
        (b"[" * 5_000 + b"]" * 5_000, -32700, {"type": "parse_error"}),
        (
            request("settings.set", {"values": json.loads("[" * 300 + "]" * 300)}),
            -32001,
            {"type": "too_large"},
        ),
        (request("memory.write", {"text": "\ufeff "}), -32602, {"type": "invalid_params", "field": "text"}),
        (b"[]", -32600, {"type": "invalid_request"}),
        (request("nope", {}), -32601, {"type": "method_not_found", "field": "method"}),
        (request("store.ping", {}), -32601, {"type": "method_not_found", "field": "method"}),
        (request("recall", ["x"]), -32602, {"type": "invalid_params", "field": "params"}),
        (request("memory.write", {"text": 5}), -32602, {"type": "invalid_params", "field": "text"}),
        (request("memory.write", {}), -32602, {"type": "invalid_params", "field": "text"}),
        (
            request("memory.write", {"text": "x" * 20_001}),
            -32602,
            {"type": "invalid_params", "field": "text"},
        ),
        (request("recall", {"limt": 5}), -32602, {"type": "invalid_params", "field": "limt"}),
        (request("recall", {"cwd": "relative"}), -32602, {"type": "invalid_params", "field": "cwd"}),
        (request("recall", {"query": "x" * MAX_REQUEST_BYTES}), -32001, {"type": "too_large"}),
    ]
    for bad, code, data in cases:
        error = send(bad)["error"]
        assert (error["code"], error["data"]) == (code, data)
    reply = send(request("status", {}))
    assert reply["id"] == "x"
    assert {actor["restarts"] for actor in reply["result"]["actors"].values()} == {0}


def test_the_library_refuses_an_oversized_request_itself(stopped_daemon):
    assert refusal(stopped_daemon.client, "recall", query="x" * MAX_REQUEST_BYTES)[0] == "too_large"


def test_half_an_emoji_is_replaced_at_the_door(send, client):
    assert "result" in send(request("memory.write", {"text": "ok \ud83d end, whole 😀, literal \\ud83d"}))
    client.write("typed \ud83d end")
    client.publish_turn(session="s", seq=1, messages=[{"role": "user", "text": "said \ud83d end"}])
    eventually(lambda: client.status().counts.messages)
    assert set(found(client, "end")) == {
        "ok \ufffd end, whole 😀, literal \\ud83d",
        "typed \ufffd end",
        "said \ufffd end",
    }


def test_watchers_hear_ids_and_no_text(daemon, client):
    with pynng.Sub0(dial=f"ipc://{daemon.home.notices_socket}", topics=b"", recv_timeout=200) as watcher:
        ids = []

        def heard():
            ids.append(client.write(f"a private thought {len(ids)}").id)
            try:
                return watcher.recv()
            except pynng.Timeout:
                return None

        topic, body = eventually(heard).split(b" ", 1)
    assert topic == b"memory.changed"
    assert json.loads(body) in [{"ids": [id]} for id in ids]


def test_one_log_line_per_request(daemon, client):
    client.write("a private thought")
    refusal(client, "memory.get", id="private")
    daemon.stop()
    lines = [(line["method"], line["outcome"]) for line in daemon.log() if line["event"] == "request"]
    assert lines[-2:] == [("memory.write", "ok"), ("memory.get", "not_found")]
    assert "private" not in daemon.log_file.read_text()
