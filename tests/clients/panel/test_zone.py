from playwright.sync_api import expect

from support.daemon import eventually


def test_times_are_shown_and_edited_in_the_settings_zone(visit, client):
    client.set_settings({"timezone": "Pacific/Auckland"})
    id = client.write("The ferry was late", kind="episode", at="2026-03-29T20:30:00Z").id
    page = visit(f"memory/{id}")
    shown = "async () => (await import('./words.js')).minute('2026-03-29T20:30:00Z')"
    assert page.evaluate(shown).startswith("Mar 30, 2026, 9:30")
    page.get_by_role("link", name="Edit").click()
    happened = page.locator("[type=datetime-local]")
    expect(happened).to_have_value("2026-03-30T09:30")
    happened.fill("2026-03-30T10:00")
    page.get_by_role("button", name="Save", exact=True).click()
    eventually(lambda: f"{client.get(id).at:%d %H:%M}" == "29 21:00")

    client.set_settings({"timezone": "America/New_York"})
    eventually(lambda: page.evaluate(shown).startswith("Mar 29, 2026, 4:30"))
