import os
import subprocess

import pytest

from support.daemon import MEMORYD

SECRET = "The zeppelin hangar is behind the quokka enclosure"


@pytest.fixture
def said(client, memoryd, write):
    """The id of a memory whose text is in a message too."""
    turn = {"session": "s", "seq": 1, "cwd": memoryd.cwd, "messages": [{"role": "user", "text": SECRET}]}
    client.call("turn.record", turns=[turn])
    return write(SECRET)


@pytest.fixture
def holders(client):
    return lambda: [hit["source"] for hit in client.call("recall", query="quokka", scope="all")["hits"]]


def answer(memoryd, answers, *arguments):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answers)
    done = subprocess.run([MEMORYD, *arguments], stdin=terminal, capture_output=True, cwd=memoryd.cwd)
    os.close(keyboard)
    os.close(terminal)
    return done


def test_erase_asks_about_the_memory_and_then_its_traces(memoryd, said, holders):
    assert "--yes" in memoryd.fails("erase", said)
    assert answer(memoryd, b"n\n", "erase", said).returncode == 1
    assert "memories" in holders()
    done = answer(memoryd, b"y\nn\n", "erase", said[:8])
    assert (done.returncode, holders()) == (0, [])
    assert b"message" in done.stdout
    memoryd("erase", "--session", "s", "--yes")
    assert holders() == []


def test_yes_takes_the_traces_too(memoryd, said, holders, client):
    client.call("memory.delete", id=said)
    assert memoryd.json("erase", said[:8], "--yes")["traces"] == []
    assert holders() == []


def test_traces_can_be_kept_and_a_project_erased(memoryd, said, holders):
    kept = memoryd.json("erase", said, "--yes", "--keep-traces")["traces"]
    [message] = [trace["id"] for trace in kept if trace["kind"] == "message"]
    assert holders() == []
    memoryd("restore", message)
    assert "project shop (memories: 0, messages: 1)" in memoryd.fails("erase", "--project", ".")
    memoryd("erase", "--project", ".", "--yes")
    assert holders() == []
