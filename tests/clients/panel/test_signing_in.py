import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from playwright.sync_api import expect

from support.panel import rpc_request


def test_another_local_server_gets_nothing_that_opens_the_panel(panel, blank_page, client):
    received = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(dict(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>Another project's dev server")

    page = blank_page
    page.goto(panel.url)
    expect(page.get_by_role("link", name="Board")).to_be_visible()
    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for path in ("/", "/memoryd/"):
            page.goto(f"http://127.0.0.1:{server.server_port}{path}")
        server.shutdown()
    assert len(received) >= 2
    assert panel.token not in str(received)
    assert page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]
    for headers in received:
        replayed = {name: headers[name] for name in ("Cookie", "Authorization") if name in headers}
        reply = httpx.post(f"{panel.origin}/rpc", json=rpc_request("status"), headers=replayed)
        assert reply.status_code == 401

    tab = page.context.new_page()
    tab.goto(panel.origin)
    expect(tab.get_by_role("link", name="Board")).to_be_visible()
    client.call("memory.write", text="Written while the page is open")
    expect(tab.get_by_text("Written while the page is open").first).to_be_visible()


def test_the_link_signs_in_and_leaves_no_token_in_sight(panel, blank_page):
    blank_page.goto(f"{panel.url}#/settings")
    expect(blank_page.get_by_role("link", name="Board")).to_be_visible()
    assert blank_page.url == f"{panel.origin}/#/settings"
    assert blank_page.evaluate("document.cookie") == ""

    blank_page.evaluate("localStorage.clear()")
    blank_page.goto("about:blank")
    blank_page.set_content(f'<a href="{panel.url}">A link in a web terminal</a>')
    blank_page.get_by_role("link").click()
    expect(blank_page.get_by_role("link", name="Board")).to_be_visible()
    assert "token" not in blank_page.url


def test_the_form_takes_the_token_or_the_whole_link(panel, blank_page):
    blank_page.route("**/sign-in.js", lambda route: route.abort(), times=1)
    blank_page.goto(f"{panel.origin}/#/review", wait_until="commit")
    blank_page.wait_for_url("**/sign-in.html#/review")
    expect(blank_page.get_by_label("Token")).to_be_disabled()
    blank_page.reload()
    expect(blank_page.get_by_text("memoryd panel", exact=True)).to_be_visible()
    blank_page.get_by_label("Token").fill("a guess")
    blank_page.keyboard.press("Enter")
    expect(blank_page.get_by_role("alert")).to_contain_text("令牌无效")
    blank_page.get_by_label("Token").fill(panel.url)
    blank_page.keyboard.press("Enter")
    expect(blank_page.get_by_role("link", name="Review")).to_have_attribute("aria-current", "page")


def test_the_page_runs_no_inline_script(visit, page_errors):
    page = visit("board")
    page.evaluate(
        "document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))"
    )
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in page_errors.pop()
