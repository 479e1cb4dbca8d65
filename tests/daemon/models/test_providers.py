"""The ways of particular providers, each against a stand-in on loopback."""

import json
import select
import socket
import socketserver
import ssl
import threading

import pytest
import trustme

from memoryd.rules.models import completions, failures
from memoryd.rules.secrets.quoting import quotable
from support.daemon import eventually
from support.endpoint import Response, ScriptedEndpoint, completion, status
from support.talk import exchange, found, refusal
from support.time_server import TimeServer

KEY = "plain-words-as-a-key"
ASKED = "Why is the login page slow?"


def reply(code, body):
    return Response(code, json.dumps(body).encode())


def summarise(client, session="s", turns=1, user=ASKED):
    turn = {"session": session, "cwd": "/p", "messages": exchange(user, "The table has no index.")}
    client.record_turns([{"seq": seq, **turn} for seq in range(turns)])
    return client.call("summary.session", session=session, cwd="/p")["run"]


def summaries(client):
    return found(client, sources=["episodes"], cwd="/p")


@pytest.fixture
def client(client, endpoint, scratch):
    (scratch / "key").write_text(KEY)
    client.set_settings(endpoint.settings() | {"summary.auto": False, "model.key_file": str(scratch / "key")})
    return client


@pytest.mark.parametrize(
    "complaint",
    [
        "Reasoning is mandatory for this endpoint and cannot be disabled.",
        "Budget 0 is invalid. This model only works in thinking mode.",
        "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
    ],
)
def test_reasoning_that_stays_on_is_kept_low_and_given_room(client, endpoint, complaint):
    def reasoner(request):
        if request["reasoning_effort"] == "none":
            return status(400, complaint)
        return "Whole." if request["max_tokens"] > 3_000 else completion("", "length", (100, 1_600))

    endpoint.default = reasoner
    assert summarise(client)["state"] == "done"
    before = len(endpoint.requests)
    summarise(client, "next")
    assert (summaries(client), len(endpoint.requests) - before) == (["Whole."] * 2, 1)
    assert client.call("usage.get")["today"] == 1_700 + 2 * 110


def test_room_for_reasoning_is_booked_under_the_cap(client, endpoint):
    client.set_settings({"model.daily_tokens": 5_000})
    endpoint.default = completion("<think>Let me see", "length")
    run = summarise(client)
    assert (run["state"], "daily cap" in run["reason"], len(endpoint.requests)) == ("held", True, 1)


def test_a_model_that_reasons_through_all_its_room_is_asked_only_twice(client, endpoint):
    thinking = {"message": {"content": None, "reasoning_content": "Hmm."}, "finish_reason": "length"}
    endpoint.default = reply(200, {"choices": [thinking]})
    run = summarise(client)
    assert (run["state"], "cut off" in run["reason"]) == ("failed", True)
    assert [request["max_tokens"] for request in endpoint.requests] == [1_600, 5_696]


def test_a_model_that_knows_no_effort_is_asked_without_one(client, endpoint):
    unknown = status(400, "Unrecognized request argument supplied: reasoning_effort")
    endpoint.default = lambda request: unknown if "reasoning_effort" in request else "Plain."
    for session in "ab":
        summarise(client, session)
    assert (summaries(client), endpoint.requests[-1]["max_tokens"]) == (["Plain."] * 2, 1_600)


def test_a_refusal_is_read_for_what_it_means_and_quoted(client, endpoint):
    broken_off = {"message": {"content": "Half"}, "error": {"code": 502, "message": "Upstream gone"}}
    cases = [
        (400, [{"error": {"message": "API key not valid."}}], "key was refused", "API key not valid."),
        (
            429,
            {"error": {"message": "See billing.", "code": "insufficient_quota"}},
            "used up",
            "See billing.",
        ),
        (429, {"error": {"message": "余额不足，请充值。", "code": "1113"}}, "used up", "请充值"),
        (429, {"error": {"message": "You exceeded your current quota."}}, "busy", "current quota"),
        (200, {"error": {"code": 402, "message": "Add credits."}}, "used up (HTTP 200)", "Add credits."),
        (200, {"choices": [broken_off]}, "busy", "Upstream gone"),
        (404, {"error": "model 'x' not found"}, "name is wrong", "model 'x' not found"),
        (401, {"message": f"Who is {KEY}?"}, "key was refused", "Who is"),
    ]
    for code, body, meaning, sentence in cases:
        endpoint.script.append(reply(code, body))
        run = summarise(client)
        assert (run["state"], meaning in run["reason"], sentence in run["reason"]) == ("held", True, True), (
            run
        )
    [problem] = client.status().problems
    assert ("Who is" in problem, KEY in problem, summaries(client)) == (True, False, [])


def test_a_quote_holds_no_key_secret_prompt_or_control_character():
    said = f"Bad\x1b\n{KEY[:12]}***, password=Tr0ub4dor3xyz in '{ASKED}' " + "and so on " * 500
    shown = quotable(said, key=KEY, prompt=f"user: {ASKED}")
    assert not any(piece in shown for piece in (KEY[:8], "Tr0ub4dor", "login page", "\x1b", "\n"))
    assert (shown.startswith("Bad "), len(shown)) == (True, 401)
    assert completions.complaint(502, b"<html><title>Bad Gateway</title>") == (502, "Bad Gateway")


def test_content_in_parts_is_read_and_hidden_reasoning_is_counted():
    parts = [{"type": "thinking", "thinking": []}, *({"type": "text", "text": text} for text in ("On", "e."))]
    body = json.loads(completion(parts).body)
    body["usage"]["total_tokens"] = 500
    done = completions.completion(json.dumps(body).encode(), is_native=False)
    assert (done.text, done.used, done.has_reasoned) == ("One.", failures.Tokens(100, 400), True)


@pytest.mark.parametrize("path", ["", "/chat/completions"])
def test_an_azure_address_keeps_its_version_and_gets_the_key_in_its_header(client, endpoint, path):
    endpoint.paths = {"/v1/deployments/d/chat/completions?api-version=2024-10-21"}
    client.set_settings({"model.base_url": f"{endpoint.url}/deployments/d{path}?api-version=2024-10-21"})
    assert summarise(client)["state"] == "done"
    assert (endpoint.last_headers["api-key"], endpoint.authorizations) == (KEY, [None])
    with_key = {"model.base_url": f"{endpoint.url}?api-version=1&api-key={KEY}"}
    assert refusal(client, "settings.set", values=with_key)[1] == "model.base_url"


@pytest.mark.parametrize(("kept", "has_own_api"), [(2_050, True), (4_096, True), (2_050, False)])
def test_what_ollama_made_of_a_cut_input_is_never_used(client, endpoint, kept, has_own_api):
    def ollama(request):
        if "options" not in request:
            body = json.loads(completion("Of the end alone.", usage=(kept, 10)).body)
            return reply(200, body | {"system_fingerprint": "fp_ollama"})
        assert (request["options"]["num_ctx"] >= 8_192, request["stream"]) == (True, False)
        counts = {"prompt_eval_count": 5_000, "eval_count": 10}
        return reply(200, {"message": {"content": "Of it all."}, "done_reason": "stop", **counts})

    endpoint.default = ollama
    if has_own_api:
        endpoint.paths.add("/api/chat")
    run = summarise(client, turns=5, user="登录页面为什么这么慢？" * 100)
    assert summaries(client) == (["Of it all."] if has_own_api else [])
    assert has_own_api or "OLLAMA_CONTEXT_LENGTH" in run["reason"]


class Socks(socketserver.BaseRequestHandler):
    """SOCKS 5, which leads to the server's one `target` whatever is asked for."""

    def handle(self):
        near = self.request
        near.recv(256)
        near.sendall(b"\5\0")
        self.server.asked.append(near.recv(256))
        near.sendall(b"\5\0\0\1" + bytes(6))
        with socket.create_connection(self.server.target) as far:
            while data := (ready := select.select([near, far], [], [])[0][0]).recv(65_536):
                (far if ready is near else near).sendall(data)


@pytest.mark.parametrize(
    ("scheme", "no_proxy"), [("socks5", ""), ("socks", "::1/128"), ("socks5", "127.0.0.1")]
)
def test_an_https_endpoint_and_the_time_are_reached_through_a_socks_proxy(
    stopped_daemon, scratch, scheme, no_proxy
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(scratch / "ca.pem")
    endpoint = ScriptedEndpoint(tls)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads, proxy.target, proxy.asked = True, endpoint.server_address, []
        threading.Thread(target=proxy.serve_forever, args=(0.05,), daemon=True).start()
        try:
            client = stopped_daemon.start(
                all_proxy=f"{scheme}://127.0.0.1:{proxy.server_address[1]}",
                https_proxy="",
                no_proxy=no_proxy,
                SSL_CERT_FILE=str(scratch / "ca.pem"),
            ).client
            client.set_settings(endpoint.settings())
            assert summarise(client)["state"] == "done"
            assert len(proxy.asked) == (no_proxy != "127.0.0.1")
            with TimeServer(tls=tls) as clock:
                proxy.target = clock.address
                client.set_settings({"time.urls": [clock.url], "prompt.date": True})
                eventually(lambda: client.call("clock.get")["source"] == "network")
            assert len(proxy.asked) == 2 * (no_proxy != "127.0.0.1")
        finally:
            proxy.shutdown()
            endpoint.close()
