"""The panel behind the login of the SDK's dsh. Its page does not boot, so there is no browser here."""

import httpx
import pytest

from support.daemon import eventually
from support.dsh_web import FROM_SDK, DshWeb
from support.panel import rpc_request, topics

pytestmark = pytest.mark.slow


def test_dshs_login_opens_the_panel_whose_server_ends_with_dsh(daemon, client, model, folder):
    def servers():
        return list(daemon.home.run.glob("p*.sock"))

    write = rpc_request("memory.write", text="Written through dsh")
    with DshWeb(FROM_SDK, model, folder("shop")) as dsh, httpx.Client(base_url=dsh.origin, timeout=90) as web:
        eventually(lambda: web.post("/memoryd/rpc", json=write).status_code == 401)
        assert web.get("/memoryd/").status_code == 401
        assert servers() == []

        web.get(dsh.url)
        eventually(lambda: '"dsh-memoryd-web"' in web.get("/").text)
        assert "main.js" in web.get("/memoryd", follow_redirects=True).text
        for foreign in ({"Host": "example.invalid"}, {"Origin": "http://127.0.0.1:1"}):
            assert web.post("/memoryd/rpc", json=write, headers=foreign).status_code == 403
        # Often, since a refusal races with the end of its request.
        assert {web.post("/memoryd/rpc", content="{}").status_code for _ in range(100)} == {415}
        assert client.call("status")["counts"]["memories"] == 0

        with web.stream("GET", "/memoryd/events") as events:
            heard = topics(events)
            assert next(heard) == "connected"
            assert web.post("/memoryd/rpc", json=write).json()["result"]["action"] == "created"
            assert "memory.changed" in heard
        backup = web.get("/memoryd/backup").content
        restored = web.post(
            "/memoryd/restore", content=backup, headers={"Content-Type": "application/octet-stream"}
        )
        assert restored.json()["result"]["counts"]["memories"] == 1

        assert len(servers()) == 1
        dsh.process.kill()
        eventually(lambda: not servers())


def test_a_panel_that_cannot_start_says_why_and_dsh_goes_on(daemon, model, folder, scratch):
    row = {"id": "memoryd", "config": {"command": [str(scratch / "missing")]}}
    with DshWeb(FROM_SDK, model, folder("shop"), [row]) as dsh, httpx.Client(base_url=dsh.origin) as web:
        web.get(dsh.url)
        for _ in range(2):
            eventually(lambda: web.get("/memoryd/").status_code == 502)
            assert "missing ENOENT" in web.get("/memoryd/").json()["error"]["message"]
        assert web.get("/").status_code == 200
