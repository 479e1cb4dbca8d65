import threading

import pytest

from support.daemon import eventually
from support.dsh import CutOff, as_text, harness
from support.talk import found

pytestmark = pytest.mark.slow

ASKED = "Why is the login page slow?"
KEY = "fake-key-of-dsh"


def summaries(client, cwd):
    return found(client, sources=["episodes"], cwd=cwd)


def lent(client):
    return client.call("model.list")["models"]


def test_dsh_lends_the_sessions_model_for_a_summary(daemon, client, model, folder):
    client.set_settings({"refine.auto": False, "model.peak.enabled": False, "summary.wait_for_end": False})
    model.side_reply = lambda _: "Slow login\nThe index was missing."
    with harness(model, folder("app"), api_key=KEY) as dsh:
        eventually(lambda: lent(client))
        for question in (ASKED, "Is it the database?", "Which table?"):
            dsh.run(question, session_id="s")
        assert eventually(lambda: summaries(client, folder("app"))) == ["The index was missing."]
        assert {each["agent"] for each in lent(client)} == {"dsh"}
    [request] = model.side_requests
    assert ASKED in as_text(request["messages"])
    assert "record of a conversation" in as_text(request["system"])
    assert (request["model"], request["max_tokens"]) == ("deepseek-flash", 1_600)
    assert request["thinking"] == {"type": "disabled"}
    [used] = client.call("usage.get")["calls"]
    assert (used["model"], used["input_tokens"], used["output_tokens"]) == ("deepseek-flash", 100, 10)
    assert daemon.files_holding(KEY) == []


def test_the_failures_of_a_lent_model_are_told_apart_and_lending_outlives_a_restart(
    daemon, client, model, folder
):
    cases = [
        (CutOff("The user asked"), "failed", "cut off"),
        ("", "failed", "empty"),
        (429, "held", "HTTP 429"),
        (500, "held", "HTTP 500"),
        (401, "held", "key was refused"),
        (402, "held", "balance is used up"),
    ]
    with harness(model, folder("app")) as dsh:
        dsh.run(ASKED, session_id="s")
        eventually(lambda: client.status().counts.messages and lent(client))
        for reply, state, reason in cases:
            model.side_reply = lambda _, reply=reply: reply
            run = client.call("summary.run")
            assert (run["state"], reason in run["reason"]) == (state, True), run
        assert "lent by dsh" in client.status().problems[0]
        model.side_reply = lambda _: "At last."
        daemon.restart()
        eventually(lambda: lent(client))
        client.call("summary.run")
    assert summaries(client, folder("app")) == ["At last."]


def test_dsh_exits_in_the_middle_of_a_job_and_the_next_one_does_it(client, model, folder):
    client.set_settings({"refine.auto": False, "model.peak.enabled": False, "summary.wait_for_end": False})
    released = threading.Event()
    model.side_reply = lambda _: released.wait(60) and "By the second dsh."
    with harness(model, folder("app")) as dsh:
        eventually(lambda: lent(client))
        for question in (ASKED, "Is it the database?", "Which table?"):
            dsh.run(question, session_id="s")
        eventually(lambda: model.side_requests)
        process = dsh.client._proc
    # The SDK ends a dsh that lingers with a signal.
    assert process.returncode == 0
    released.set()
    with harness(model, folder("app")):
        eventually(lambda: summaries(client, folder("app")) == ["By the second dsh."])
