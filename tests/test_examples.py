"""The example harness, and the code and bytes on the protocol page, against a real daemon."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

from support.daemon import eventually
from support.endpoint import Response
from support.talk import found

ROOT = Path(__file__).parents[1]


def on_the_page(language):
    [code] = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs/reference/protocol.md").read_text(), re.DOTALL
    )
    return code


def run(*command, stdin, cwd=None):
    return subprocess.run(command, input=stdin, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_harness_remembers_from_one_run_to_the_next(client, endpoint, folder):
    function = {"name": "memory_write", "arguments": json.dumps({"text": "Deploys go out on Thursday"})}
    message = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]}
    calling = Response(200, json.dumps({"choices": [{"message": message}]}).encode())
    endpoint.script.extend([calling, "Noted.", "Welcome.", "On Thursday."])
    harness, shop = (sys.executable, ROOT / "examples/harness.py", endpoint.url, "scripted"), folder("shop")

    assert run(*harness, stdin="We ship weekly.\n\nThanks\n", cwd=shop) == "Noted.\nWelcome.\n"
    assert run(*harness, stdin="When do deploys go out?\n", cwd=shop) == "On Thursday.\n"

    first, answered, second_turn, next_run = (request["messages"] for request in endpoint.requests)
    assert "memory_write" in [tool["function"]["name"] for tool in endpoint.requests[0]["tools"]]
    assert answered[-1]["content"].startswith("Created memory")
    assert second_turn[:2] == first
    assert "Deploys go out on Thursday" in json.dumps(next_run)
    assert client.recall("deploys", cwd=shop, sources=["memories"]).hits[0].origin.agent == "example"
    eventually(lambda: found(client, "weekly", cwd=shop, sources=["messages"]) == ["We ship weekly."])


def test_the_protocol_page_is_true(daemon, client, monkeypatch):
    with socket.socket(socket.AF_UNIX) as rpc, rpc.makefile("rb") as replies:
        rpc.connect(str(daemon.home.rpc_socket))
        for line in on_the_page("text").splitlines():
            digits, brace, text = line[2:].partition("{")
            stated = bytes.fromhex(digits) + (brace + text).encode()
            if line.startswith(">"):
                rpc.sendall(stated)
            else:
                assert replies.read(len(stated)) == stated

    names = {}
    exec(on_the_page("python"), names)
    assert [hit.text for hit in names["hits"]] == ["Deploys go out on Thursday"]
    assert "Deploys go out on Thursday" in names["system"]

    # As in a default installation.
    monkeypatch.delenv("MEMORYD_HOME")
    (share := Path.home() / ".local" / "share").mkdir(parents=True)
    (share / "memoryd").symlink_to(daemon.home.root)
    assert "周四发布 on Thursdays" in run("node", "--input-type=module", stdin=on_the_page("js"))

    run("sh", "-e", stdin=on_the_page("sh"))
    eventually(lambda: "Which port does staging use?" in found(client, "staging port", cwd="/srv/app"))
