import re

from playwright.sync_api import expect

from support.talk import record

SCRIPT = '<img src=x onerror="throw 1"><script>throw 2</script>'


def test_the_pyramid_opens_down_to_the_messages(client, visit):
    client.set_settings({"summary.mode": "rules"})
    page = visit("timeline")
    expect(page.get_by_text("No episodes yet")).to_be_visible()
    said = f"Why does the checkout page show {SCRIPT} to buyers?"
    record(client, "s", 1, said, "The template did not escape it.", cwd="/shop", at="2024-03-06T10:00Z")
    page.get_by_role("button", name="Summarise now").click()

    heads = page.locator(".episode-head")
    # While the run goes on, a day or a month is at the top, and their names hold the year too.
    expect(heads.locator("strong")).to_have_text(["2024"])
    for depth, name in enumerate(["2024", "March 2024", "Mar 4", "Wednesday, March 6, 2024", "checkout"]):
        expect(heads.nth(depth).locator("strong")).to_contain_text(name)
        expect(heads).to_have_count(depth + 1)
        heads.nth(depth).press("Enter")
    expect(page.locator(".message p")).to_have_text([said, "The template did not escape it."])
    expect(page.locator("main img, main script")).to_have_count(0)

    [episode] = client.call("timeline.browse", level="session", cwd="/shop")["entries"]
    client.call("memory.update", id=episode["id"], text="It was **not** escaped, as in 2**n.")
    expect(page.locator(".prose strong").last).to_have_text("not")
    expect(page.locator(".gist").last).to_have_text("It was not escaped, as in 2**n.")
    expect(page.locator(".message")).to_have_count(2)
    page.get_by_role("link", name="Open or edit").last.click()
    page.wait_for_url(f"**/#/memory/{episode['id']}")


def test_levels_dates_and_pages(client, visit):
    client.set_settings({"summary.mode": "off"})
    events = [
        {"text": f"Release {day}", "kind": "episode", "at": f"2024-03-{day:02}", "cwd": "/shop"}
        for day in range(1, 24)
    ]
    client.call("memory.write_many", memories=events)
    page = visit("timeline")
    gists = page.locator(".gist")
    expect(gists).to_have_count(20)
    page.get_by_role("button", name="Next page").click()
    expect(gists).to_have_text(["Release 3", "Release 2", "Release 1"])

    page.get_by_label("From").fill("2024-03-10")
    page.get_by_label("To", exact=True).fill("2024-03-11")
    page.get_by_role("button", name="Event 2").click()
    expect(gists).to_have_text(["Release 11", "Release 10"])
    page.reload()
    expect(gists).to_have_count(2)
    page.get_by_role("button", name="Year 0").click()
    page.get_by_role("button", name="Show everything").click()
    expect(gists).to_have_count(20)


def test_a_period_shows_its_days_and_is_found_by_any_of_them_in_the_named_zone(client, visit, accessible):
    client.set_settings({"summary.mode": "rules", "timezone": "America/Los_Angeles"})
    for seq, at in enumerate(["2024-12-10T20:00Z", "2025-01-03T03:00Z"]):
        record(client, f"s{seq}", 1, f"Why is invoice {seq} late?", "The queue was full.", cwd="/shop", at=at)
    client.call("summary.run")
    page = visit("timeline?level=month&since=2025-01-02&until=2025-01-02")
    head = page.locator(".episode-head")
    expect(head).to_contain_text(re.compile(r"December 2024.*Dec 2, 2024\s–\sJan 5, 2025"))
    expect(head).not_to_contain_text("**")
    expect(page.locator(".chip small")).to_have_text(["1", "1", "1", "1", "1", "0"])
    expect(page.get_by_role("link", name="America/Los_Angeles")).to_be_visible()
    page.get_by_role("button", name="Conversation 1").click()
    expect(head).to_contain_text("Jan 2, 2025, 7:00")
    head.click()
    accessible()
    page.get_by_label("To", exact=True).fill("2025-02-01")
    page.get_by_label("From").fill("2025-01-06")
    expect(page.locator(".chip small")).to_have_text(["0"] * 6)
