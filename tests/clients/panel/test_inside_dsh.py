"""The page inside npm's dsh, which has no login of its own."""

import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from support.daemon import MEMORYD, eventually
from support.dsh import as_text
from support.dsh_web import FROM_NPM, DshWeb
from support.panel import rpc_request

RULE = "Roll back with make rollback, never by hand"
HOSTILE = "<img src=x onerror=\"top.document.title = 'taken'\">"


@pytest.fixture
def dsh(daemon, model, folder):
    with DshWeb(FROM_NPM, model, folder("shop")) as dsh:
        method, payload = "workspace.create", {"path": folder("shop")}
        asked = {"type": "client-request", "rpcId": "1", "method": method, "payload": payload}
        assert httpx.post(f"{dsh.origin}/api/{method}", json=asked, timeout=60).json()["result"]["ok"]
        yield dsh


def test_every_entry_works_after_one_sign_in(dsh, blank_page, client, daemon, model, folder):
    client.call("group.create", group="Deployment", cwd=folder("shop"))
    client.call("memory.write", text=RULE, title=HOSTILE, group="Deployment", cwd=folder("shop"))
    token = subprocess.check_output([MEMORYD, "panel", "--dsh-token"], text=True).strip()

    def status(**headers):
        url = f"{dsh.origin}/memoryd/rpc"
        return httpx.post(url, json=rpc_request("status"), headers=headers, timeout=90).status_code

    bearer = {"Authorization": f"Bearer {token}"}
    assert (status(), status(**bearer)) == (401, 200)
    assert status(**bearer, Host="example.invalid") == status(**bearer, Origin="http://127.0.0.1:1") == 403

    page, errors = blank_page, []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto(dsh.url)
    page.get_by_role("button", name="Continue").click(timeout=60_000)

    def frame(title):
        return page.frame_locator(f'iframe[title="{title}"]')

    page.get_by_role("button", name="Memory").click()
    frame("Memory").get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(frame("Memory").get_by_text(HOSTILE)).to_be_visible()
    client.call("memory.write", text="Written while the page is open")
    expect(frame("Memory").get_by_text("Written while the page is open").first).to_be_visible()
    frame("Memory").locator("body").evaluate("() => { location.hash = '#/settings?tab=data' }")
    with page.expect_download() as download:
        frame("Memory").get_by_role("button", name="Download a backup").click()
    assert download.value.path().read_bytes().startswith(b"SQLite")
    page.emulate_media(color_scheme="dark")
    expect(frame("Memory").locator("html")).to_have_attribute("data-theme", "dark")
    page.get_by_role("button", name="Close", exact=True).click()
    assert page.context.cookies() == []

    chip = frame("Memory groups").get_by_role("button", name="Deployment")
    chip.click()
    expect(chip).to_have_attribute("aria-pressed", "true")
    page.get_by_role("textbox", name="Describe what you want").fill("Hello")
    page.keyboard.press("Enter")
    expect(page.get_by_text("recalled 2 notes")).to_be_visible()
    page.get_by_role("tab", name="Knowledge").click()
    expect(frame("Knowledge").get_by_text(RULE).first).to_be_visible()
    expect(page.locator('iframe[title="Memory groups"]')).to_have_count(0)
    assert RULE in as_text(eventually(lambda: model.requests)[0]["messages"][0])
    eventually(lambda: client.call("status")["counts"]["messages"] == 2)

    page.reload()
    page.get_by_role("button", name="Settings").click(timeout=60_000)
    page.get_by_role("dialog").get_by_role("button", name="Memory").click()
    frame("Memory settings").get_by_role("switch").first.click()
    eventually(lambda: client.call("settings.get")["enabled"] is False)

    assert (errors, page.title() == "taken") == ([], False)
    page.close()
    dsh.process.terminate()
    eventually(lambda: not list(daemon.home.run.glob("p*.sock")))
