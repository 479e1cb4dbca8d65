from playwright.sync_api import expect


def test_the_link_signs_in_and_leaves_no_token_in_sight(panel, blank_page):
    blank_page.goto(f"{panel.url}#/settings")
    expect(blank_page.get_by_role("link", name="Board")).to_be_visible()
    assert blank_page.url == f"{panel.origin}/#/settings"
    assert blank_page.evaluate("document.cookie") == ""

    blank_page.context.clear_cookies()
    blank_page.goto("about:blank")
    blank_page.set_content(f'<a href="{panel.url}">A link in a web terminal</a>')
    blank_page.get_by_role("link").click()
    expect(blank_page.get_by_role("link", name="Board")).to_be_visible()
    assert "token" not in blank_page.url


def test_the_form_takes_the_token_or_the_whole_link(panel, blank_page):
    blank_page.route("**/sign-in.js", lambda route: route.abort(), times=1)
    assert blank_page.goto(f"{panel.origin}/#/review").status == 401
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
