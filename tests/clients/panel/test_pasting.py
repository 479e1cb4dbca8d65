import re

from playwright.sync_api import expect


def test_a_text_that_is_too_long_is_refused_and_not_cut(visit, client):
    id = client.write("Short").id
    page = visit(f"memory/{id}?edit")
    text = page.get_by_label("Text", exact=True)
    text.fill("")
    page.keyboard.insert_text("word " * 5_000)
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text(re.compile("20,?000"))).to_be_visible()
    expect(text).to_have_value("word " * 5_000)
    assert client.get(id).text == "Short"
