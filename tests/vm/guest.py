"""Runs in the virtual machine at each boot, and reports to `host.py` in lines of JSON."""

import http.server
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

from memoryd_client import Client, OfflineError

UNIT = Path.home() / ".config/systemd/user/memoryd.service"
# Written beside each change and never flushed, to show that a cut does lose what is only cached.
CONTROL = Path.home() / "control"
client = Client(timeout=120)


def report(**fields):
    print(json.dumps(fields))


def memoryd(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "memoryd_cli", *arguments], check=True, stdout=subprocess.PIPE
    )


def wait_for(check):
    """Nothing here starts a daemon but systemd. The host has the deadline."""
    while True:
        try:
            if result := check():
                return result
        except OfflineError:
            pass
        time.sleep(1)


class Model(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        choice = {"message": {"content": "A summary by the model."}, "finish_reason": "stop"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())

    def log_message(self, *arguments):
        pass


def try_the_service():
    memoryd("service", "install")
    pid = client.status().pid
    assert "Seccomp:\t2" in Path(f"/proc/{pid}/status").read_text()
    report(passed="the unit starts, under its system call filter")

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    client.set_settings(
        {"model.base_url": f"http://localhost:{server.server_port}/v1", "model.name": "scripted"}
    )
    said = [{"role": "user", "text": "We decided to use Postgres for the job queue."}]
    client.record_turns([{"session": "first", "seq": 1, "messages": said}])
    assert client.call("summary.run", wait=100)["counts"]["by_llm"] == 1
    client.set_settings({"model.base_url": ""})
    client.call("backup.create")
    client.call("session.erase", id="first")
    time.sleep(70)
    assert (client.status().pid, client.status().problems) == (pid, [])
    report(passed="a model call, a backup and an erase work, and the watchdog is fed")

    for ending in (signal.SIGKILL, signal.SIGSTOP):
        os.kill(pid, ending)
        wait_for(lambda pid=pid: not Path(f"/proc/{pid}").exists())
        pid = wait_for(client.status).pid
        report(passed=f"systemd replaces a daemon that got {ending.name}")

    for days, trusted in ((365, False), (-365, True), (-365, False), (365, True)):
        time.clock_settime(time.CLOCK_REALTIME, time.time() + days * 86_400)
        assert client.call("clock.get")["trusted"] == trusted
    assert client.status().pid == pid
    report(passed="setting the clock a year either way is noticed, and so is setting it back")
    os.sync()


def stored():
    wait_for(lambda: client.status().spooled == 0)
    # A backup is checked page by page.
    client.call("backup.create")
    assert client.status().problems == []
    texts, cursor = [], None
    while True:
        page = client.call("export.read", cursor=cursor)
        for record in page["records"]:
            if record["type"] == "memory" and record["kind"] == "fact":
                texts.append(record["text"])
            texts += [message["text"] for message in record.get("messages", ())]
        if not (cursor := page.get("cursor")):
            return texts


def write_until_the_cut():
    with CONTROL.open("ab", buffering=0) as control:
        for n in itertools.count():
            text = uuid.uuid4().hex[:12]
            if n % 2:
                client.write(text, kind="fact")
            else:
                assert client.publish_turn(session=text, seq=1, messages=[{"role": "user", "text": text}])
            control.write(f"{text}\n".encode())
            report(acknowledged=text)


if not UNIT.exists():
    try_the_service()
report(stored=stored(), control=CONTROL.read_text().split() if CONTROL.exists() else [])
write_until_the_cut()
