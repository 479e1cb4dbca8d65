import http.client
import io
import json
import os
import signal
import socket
import subprocess
import zipfile

import httpx
import pytest

from memoryd_protocol.codec import MAX_REQUEST_BYTES
from support.daemon import MEMORYD, eventually
from support.panel import Panel, rpc_request, topics

ROUTES = [
    ("GET", "/backup%0A"),
    ("POST", "/sign-in"),
    ("GET", "/events"),
    ("GET", "/backup"),
    ("GET", "/export"),
    ("POST", "/rpc"),
    ("POST", "/restore"),
    ("POST", "/open"),
    ("GET", "/agents"),
    ("POST", "/setup"),
    ("POST", "/pause"),
]
WRITE = rpc_request("memory.write", text="Must never be stored")
BYTES = {"Content-Type": "application/octet-stream"}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture
def web(panel):
    with httpx.Client(base_url=panel.origin, headers=bearer(panel.token), timeout=60) as web:
        yield web


def statuses(web, **headers):
    return {web.request(*route, json=WRITE, headers=headers).status_code for route in ROUTES}


def script(scratch, name, body):
    path = scratch / "bin" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_only_the_page_itself_with_its_token_gets_in(panel, web, client):
    port = web.base_url.port
    with httpx.Client(base_url=panel.origin) as stranger:
        assert statuses(stranger) == {401}
        assert statuses(stranger, Cookie=f"memoryd-{port}={panel.token}") == {401}
        assert statuses(stranger, Authorization="Bearer guess") == {401}
        assert stranger.get(f"/backup?token={panel.token}").status_code == 401
        assert stranger.get(panel.url, headers={"Host": "example.invalid"}).status_code == 403
        assert stranger.get(panel.url).status_code == 200
        assert not stranger.cookies

    for host in (f"example.invalid:{port}", f"localhost.example.invalid:{port}", "127.0.0.1@example.invalid"):
        assert statuses(web, Host=host, Authorization=f"Bearer {panel.token}") == {403}
    for origin in ("http://example.invalid", f"http://127.0.0.1:{port + 1}", "null"):
        assert statuses(web, Origin=origin) == {403}
    assert web.get("/backup", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.call("status")["counts"]["memories"] == 0

    assert "default-src 'none'" in web.get("/").headers["content-security-policy"]
    assert (
        web.post("/rpc", json=WRITE, headers={"Origin": panel.origin}).json()["result"]["action"] == "created"
    )


def test_bad_requests_are_explained(panel, web, client):
    for route in ("/rpc", "/open", "/restore"):
        refused = web.post(route, content=json.dumps(WRITE), headers={"Content-Type": "text/plain"})
        assert refused.status_code == 415
        assert "the body must be application/" in refused.json()["error"]["message"]

    def send(content):
        return web.post("/rpc", content=content, headers={"Content-Type": "application/json"})

    too_much = b" " * (MAX_REQUEST_BYTES + 1)
    assert send(too_much).status_code == send(iter([too_much])).status_code == 413
    for content, fault in {
        "{": "parse_error",
        "[]": "invalid_request",
        "[" * 300 + "]" * 300: "too_large",
        json.dumps(rpc_request("nothing")): "method_not_found",
        json.dumps(rpc_request("memory.write", text=1)): "invalid_params",
    }.items():
        assert send(content).json()["error"]["data"]["type"] == fault
    assert client.call("status")["counts"]["memories"] == 0

    for upgrade in ("websocket\r\nSec-WebSocket-Version: 13", "h2c\r\nHTTP2-Settings: 猜"):
        with socket.create_connection(("127.0.0.1", web.base_url.port), timeout=30) as broken:
            head = "GET /events HTTP/1.1\r\nHost: 127.0.0.1\r\nSec-WebSocket-Key: a\r\nConnection: Upgrade"
            broken.sendall(f"{head}\r\nUpgrade: {upgrade}\r\n\r\nand more".encode())
            assert b"200" not in broken.recv(12)

    # Not httpx, which would tidy the path.
    for path in ("/../dsh/index.js", "/%2e%2e/dsh/index.js", "/styles/..%2f..%2fdsh/index.js", "/a%00.js"):
        raw = http.client.HTTPConnection("127.0.0.1", web.base_url.port)
        raw.request("GET", path, headers={"Authorization": f"Bearer {panel.token}"})
        assert raw.getresponse().status == 404
        raw.close()


def test_backups_and_exports_come_and_go(web, client, daemon, folder):
    kept = client.call("memory.write", text="发版前先清理缓存", cwd=folder("shop"))["id"]
    client.call("memory.write", text="The blog is static", cwd=folder("blog"))

    def exported(**query):
        return (
            zipfile.ZipFile(io.BytesIO(web.get("/export", params=query).content))
            .read("01-memories.md")
            .decode()
        )

    assert "The blog is static" in exported()
    assert "发版前先清理缓存" in (of_shop := exported(project="shop"))
    assert "The blog is static" not in of_shop
    assert web.get("/export?project=nowhere").status_code == 404

    backup = web.get("/backup")
    assert backup.headers["content-disposition"].startswith("attachment")
    assert not list(daemon.home.backups.glob("*manual*"))
    client.call("memory.delete", id=kept)
    cut_short = web.post("/restore", content=backup.content[:5000], headers=BYTES).json()
    assert cut_short["error"]["message"].startswith("The file is truncated")
    # Padded, since the limit on JSON must not apply.
    restored = web.post("/restore", content=backup.content + bytes(MAX_REQUEST_BYTES), headers=BYTES).json()
    assert restored["result"]["counts"]["memories"] == 2
    assert client.call("memory.get", id=kept)["text"] == "发版前先清理缓存"
    assert not list(daemon.home.run.glob("upload-*"))


def test_notices_go_on_after_a_restart_and_do_not_hold_up_the_exit(panel, web, client, daemon):
    with web.stream("GET", "/events") as events:
        heard = topics(events)
        assert next(heard) == "connected"
        client.call("memory.write", text="Before the restart")
        assert "memory.changed" in heard

        daemon.kill()
        assert web.post("/rpc", json=rpc_request("status")).json()["error"]["data"]["type"] == "offline"
        assert web.get("/backup").status_code == 503
        daemon.start()
        assert "connected" in heard
        assert (
            "result" in web.post("/rpc", json=rpc_request("settings.set", values={"language": "zh"})).json()
        )
        assert "settings.changed" in heard

        panel.process.send_signal(signal.SIGINT)
        assert panel.process.wait(30) == 0


def test_the_desktop_gets_a_link_for_one_use_and_only_the_homes_files(daemon, scratch):
    browser = script(
        scratch, "browser", f'echo "$1" > {scratch}/link.new; mv {scratch}/link.new {scratch}/link'
    )
    for name in ("xdg-open", "open"):
        script(scratch, name, f'echo "$@" > {scratch}/opened; case "$*" in *user.md) exit 3; esac')
    env = {"BROWSER": str(browser), "PATH": f"{browser.parent}:{os.environ['PATH']}"}
    with (
        Panel(scratch / "panel.log", ["--port", "0"], **env) as panel,
        httpx.Client(base_url=panel.origin) as web,
    ):
        eventually((scratch / "link").exists)
        link = (scratch / "link").read_text().strip()
        assert panel.token not in link
        once = bearer(link.partition("token=")[2])
        assert web.get("/backup", headers=once).status_code == 401
        web.headers.update(bearer(web.post("/sign-in", headers=once).json()["result"]["token"]))
        assert web.post("/sign-in", headers=once).status_code == 401

        assert "result" in web.post("/open", json={"file": "soul"}).json()
        assert str(daemon.home.soul) in (scratch / "opened").read_text()
        assert str(daemon.home.user) in web.post("/open", json={"file": "user"}).json()["error"]["message"]
        assert web.post("/open", json={"file": "database"}).json()["error"]["data"]["field"] == "file"


def test_a_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = subprocess.run([MEMORYD, "panel", "--no-open", "--port", port], capture_output=True, text=True)
    assert done.returncode == 1
    assert f"Cannot listen on port {port}" in done.stderr


def test_a_paused_download_holds_up_neither_other_requests_nor_the_exit(panel, web, client):
    client.call("memory.write_many", memories=[{"text": f"{n} " + "word " * 3_000} for n in range(20)])
    with socket.socket() as paused:
        paused.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        paused.connect(("127.0.0.1", web.base_url.port))
        asked = f"GET /backup HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {panel.token}\r\n\r\n"
        paused.sendall(asked.encode() * 20)
        assert paused.recv(12) == b"HTTP/1.1 200"
        assert "result" in web.post("/rpc", json=rpc_request("status")).json()
        panel.process.terminate()
        assert panel.process.wait(30) == 0


def test_the_token_that_was_once_a_cookie_is_replaced_and_the_new_one_lasts(daemon):
    (daemon.home.run / "panel.token").write_text(old := "ab" * 24)
    first, second = (subprocess.check_output([MEMORYD, "panel", "--dsh-token"], text=True) for _ in range(2))
    assert first == second
    assert old not in first
