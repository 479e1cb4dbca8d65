"""Runs under steady load: requests and turns that come while one is under way."""

import threading

import pytest

from memoryd.bus.runner import MAX_LIVE_RUNS
from memoryd_client import Client, MemorydError
from support.daemon import eventually
from support.talk import record


@pytest.fixture
def held(client, endpoint):
    """A summary run that is under way until `held.set()`."""
    asked, release = threading.Event(), threading.Event()

    def reply(_):
        asked.set()
        release.wait(120)
        return "A summary by the model."

    endpoint.default = reply
    client.set_settings(endpoint.settings() | {"summary.auto": False})
    record(client, "first", 0, "Why is the login page slow?", cwd="/p")
    release.run = client.call("summary.run", wait=0)["run"]
    assert asked.wait(30)
    yield release
    release.set()


def summarised(client):
    return {hit.origin.session for hit in client.recall(sources=["episodes"], cwd="/p").hits}


def test_requests_share_the_run_that_has_not_begun(client, held):
    waiting = client.call("summary.run", wait=0)["run"]
    assert waiting != held.run
    record(client, "second", 0, "Where is the backup kept?", cwd="/p")
    assert {client.call("summary.run", wait=0, request_id=f"r{n}")["run"] for n in range(20)} == {waiting}
    assert len(client.call("run.list", kind="summary")["runs"]) == 2

    held.set()
    retried = client.call("summary.run", request_id="r7")
    assert (retried["run"], retried["state"]) == (waiting, "done")
    assert summarised(client) == {"first", "second"}
    assert client.call("summary.run")["run"] not in (held.run, waiting)


@pytest.mark.slow
def test_too_many_runs_of_their_own_are_refused_and_none_is_dropped(client, held):
    def ask(n):
        return client.call("summary.session", session="first", wait=0, request_id=f"r{n}")["run"]["run"]

    taken = [ask(n) for n in range(MAX_LIVE_RUNS - 1)]
    assert len(set(taken)) == len(taken)
    with pytest.raises(MemorydError, match="1,000 summary runs are unfinished") as refusal:
        ask("one more")
    assert refusal.value.type == "unavailable"
    assert ask(3) == taken[3]

    held.set()
    assert client.call("summary.run", wait=60)["state"] == "done"
    assert {run["state"] for run in client.call("run.list", kind="summary", limit=1000)["runs"]} == {"done"}
    assert ask("one more") not in taken


def keep_talking(endpoint, session=None):
    """One turn now, and another during each call of the model; in a new session each, unless one is named."""

    def say(_):
        seq = len(endpoint.requests)
        with Client() as other:
            record(other, session or f"s{seq}", seq, f"What about step {seq}?", cwd="/p")
        return "A summary by the model."

    endpoint.default = say
    say(None)


@pytest.mark.parametrize(("method", "session"), [("summary.run", None), ("summary.session", "s")])
def test_a_summary_run_ends_although_turns_keep_coming(client, endpoint, method, session):
    client.set_settings(endpoint.settings() | {"summary.auto": False})
    keep_talking(endpoint, session)
    for calls in (1, 2):
        reply = client.call(method, session=session, wait=10)
        assert (reply["run"] if session else reply)["state"] == "done"
        assert len(endpoint.requests) == calls


@pytest.mark.slow
def test_turns_that_keep_coming_do_not_starve_the_rollups(client, endpoint):
    client.set_settings(endpoint.settings() | {"summary.after_messages": 2, "model.daily_tokens": 10**9})
    keep_talking(endpoint)
    eventually(lambda: endpoint.requests)
    client.write("Moved billing to Stripe.", kind="episode", at="2024-03-04T09:00Z", cwd="/p")
    assert eventually(lambda: client.call("timeline.browse", level="year", cwd="/p")["entries"])
