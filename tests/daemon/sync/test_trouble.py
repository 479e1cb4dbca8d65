"""Each fault is named, loses nothing, and passes by itself."""

import hashlib
import http.server
import json
import os
import shutil
import threading

import pytest

from memoryd.actors.sync import link, sealing
from memoryd_client import MemorydError
from memoryd_protocol.local.home import Home
from support.daemon import eventually
from support.machines import join, settle

slow = pytest.mark.slow


@pytest.mark.parametrize(
    "target",
    [
        "--upload-pack=x",
        "ext::sh -c x",
        "ssh://-oProxyCommand=x/y",
        "host:-x",
        "a\nb:c",
        "https://u:p@h/r",
        "ftp://h/r",
        "x",
    ],
)
def test_a_target_is_never_an_option_or_a_command(target):
    with pytest.raises(MemorydError, match="target"):
        link.checked(Home(), target, plain=False)


@slow
def test_a_wrong_or_missing_key(machine, scratch):
    a, b = machine("a"), machine("b")
    key = join(scratch / "drive", a)
    for given, said in (
        ({}, "no key was given"),
        ({"key": sealing.new_key()}, "another key"),
        ({"key": "hunter2"}, "not an age key"),
        ({"plain": True}, "is encrypted"),
    ):
        with pytest.raises(MemorydError, match=said):
            b.call("sync.add", target=str(scratch / "drive"), **given)
    b.call("sync.add", target=str(scratch / "drive"), key=key)
    (b.home.root / "sync/key").write_text(sealing.new_key())
    assert "another key" in b.sync(fails=True)["problem"]
    (b.home.root / "sync/key").write_text(key)
    a.write("After the mending")
    settle(b, a)
    assert b.texts() == ["After the mending"]


@slow
def test_damaged_newer_and_foreign_files_wait(pair, scratch):
    a, b = pair
    a.write("First")
    folder = scratch / "drive/memoryd-sync" / a.sync()["machines"][0]["id"]
    [shard] = folder.glob("memories-*")
    shard.write_bytes(shard.read_bytes()[:40])
    assert shard.name in b.sync()["machines"][1]["waiting"][0]
    settle(a, b)
    assert b.texts() == ["First"]

    index, entry = json.loads((folder / "index").read_text()), json.loads(shard.read_text())
    (folder / "index").write_text(json.dumps(index | {"format": 2}))
    assert "upgrade memoryd" in b.sync(fails=True)["problem"]

    def forged(id, text):
        return json.dumps(entry | {"key": id * 16, "record": entry["record"] | {"id": id * 16, "text": text}})

    lines = ['{"sort": 7}', forged("1", "x" * 70_000), forged("2", "The password is hunter2hunter2!")]
    shard.write_text("\n".join(lines))
    index["shards"][shard.name]["sha256"] = hashlib.sha256(shard.read_bytes()).hexdigest()
    (folder / "index").write_text(json.dumps(index))
    assert b.sync()["counts"] == {"skipped": 2, "received": 1}
    assert "hunter2" not in str(b.texts())


@slow
def test_a_folder_that_is_away_and_the_sync_that_follows_a_change(pair, scratch):
    a, b = pair
    (scratch / "drive").rename(scratch / "away")
    a.write("While it was away")
    assert a.sync(fails=True)["unsent"] == 1
    assert "is not there" in a.call("status")["problems"][0]
    (scratch / "away").rename(scratch / "drive")
    eventually(lambda: not a.call("status")["problems"])
    b.restart()
    eventually(lambda: b.texts() == ["While it was away"])


@slow
def test_no_git_and_a_full_remote(machine, remote, scratch, git):
    (bin := scratch / "bin").mkdir()
    a = machine("a", PATH=str(bin))
    with pytest.raises(MemorydError, match="git cannot be run"):
        join(remote, a)
    (bin / "git").symlink_to(shutil.which("git"))
    join(remote, a)
    git(remote, "config", "receive.maxInputSize", "10")
    a.write("Too much")
    assert "no room" in a.sync(fails=True)["problem"]
    git(remote, "config", "--unset", "receive.maxInputSize")
    assert a.sync()["unsent"] == 0


@slow
def test_a_refused_login_asks_nobody(machine, scratch):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="git"')
            self.end_headers()

    (askpass := scratch / "askpass").write_text(f"#!/bin/sh\ntouch {scratch}/asked\n")
    askpass.chmod(0o755)
    a = machine("a", GIT_ASKPASS=str(askpass), SSH_ASKPASS=str(askpass))
    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(MemorydError, match="refused the login"):
            join(f"http://127.0.0.1:{server.server_port}/memory.git", a)
        server.shutdown()
    assert not os.path.exists(scratch / "asked")


@slow
@pytest.mark.parametrize("whole_disk", [False, True])
def test_a_copied_home_does_not_pass_for_the_first(machine, scratch, whole_disk):
    a = machine("a")
    join(scratch / "drive", a)
    id, first = a.write("Before the copy"), a.sync()["machines"][0]["id"]
    a.stop()
    shutil.copytree(a.home.root, scratch / "b", ignore=shutil.ignore_patterns("run"))
    if whole_disk:
        (scratch / "b/sync/machine").write_text(f"{first} {link._place(scratch / 'b/sync')}")
    a.start().call("memory.update", id=id, text="Edited on the first")
    a.sync()
    b = machine("b")
    b.write("Written on the copy")
    settle(b, a)
    assert a.texts() == b.texts() == ["Edited on the first", "Written on the copy"]
    assert a.sync()["machines"][0]["id"] == first != b.sync()["machines"][0]["id"]
