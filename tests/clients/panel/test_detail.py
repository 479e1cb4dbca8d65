from playwright.sync_api import expect

from support.daemon import eventually
from support.talk import record, refusal

SCRIPT = "<img src=x onerror=alert(1)><script>alert(2)</script>"
RICH = """| Port | Use |
|---|---|
| 6380 | cache |

```python
def half(x): return x / 2
```

Heat is $e^{-t}$. ![chart](http://images.invalid/a.png) [run](javascript:alert(3))
"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_markdown_is_rendered_and_scripts_stay_text(visit, client):
    id = client.call("memory.write", text=f"{RICH}\n{SCRIPT}", title=SCRIPT, tags=[SCRIPT])["id"]
    page = visit(f"memory/{id}")
    expect(page.locator("h1")).to_have_text(SCRIPT)
    expect(page.locator(".prose td")).to_have_text(["6380", "cache"])
    expect(page.locator(".code .k").first).to_have_text("def")
    expect(page.locator("math msup")).to_be_visible()
    expect(page.locator(".prose")).to_contain_text(SCRIPT)
    expect(page.locator(".titles .badge")).to_have_text([SCRIPT, "A person"])
    assert page.locator("main img, main script, main [href^=javascript]").count() == 0
    button(page, "Source").click()
    expect(page.locator("pre.source")).to_contain_text("|---|---|")


def test_a_memory_is_written_edited_and_put_back(visit, client, folder):
    client.call("memory.write", text="So that the project exists", cwd=folder("api"))
    page = visit("board?by=none")
    page.get_by_role("link", name="New memory").click()
    page.get_by_label("Text", exact=True).fill("The cache listens on port 6380")
    page.get_by_label("Tags").fill("ops，缓存")
    page.get_by_label("Scope").select_option("project")
    page.keyboard.press("Control+Enter")
    page.get_by_role("link", name="Edit").click()
    id = page.url.split("/")[-1].split("?")[0]
    first = client.call("memory.get", id=id)
    assert (first["tags"], first["scope"], first["origin"]["by"]) == (["ops", "缓存"], "project", "person")

    page.get_by_label("Text", exact=True).fill("The staging cache listens on port 6381")
    page.get_by_label("Importance").fill("5")
    page.get_by_label("Pin").select_option("core")
    page.get_by_label("Happened").fill("2025-03-14T09:30")
    button(page, "Save").click()
    page.locator("summary", has_text="Changed").click()
    expect(page.locator(".diff").first.locator("del, ins")).to_have_text(["staging", "6380", "6381"])
    second = client.call("memory.get", id=id)
    assert (second["importance"], second["pin"], second["at"][:16]) == (5, "core", "2025-03-14T09:30")
    assert "priority" not in second["deliberate"]

    page.locator("summary", has_text="Created").click()
    button(page, "Restore this version").click()
    expect(page.locator(".prose")).to_have_text("The cache listens on port 6380")
    page.keyboard.press("Escape")
    expect(page.get_by_label("Grouping")).to_have_value("none")


def test_an_edit_meets_a_change_made_meanwhile_and_neither_is_lost(visit, client):
    id = client.call("memory.write", text="Deploy on Tuesdays", cues=["when, exactly"])["id"]
    page = visit(f"memory/{id}?edit")
    page.get_by_label("Title").fill("Release day")
    page.get_by_label("Cues").fill("when, exactly, ship")
    page.get_by_role("link", name="Board").click()
    client.call("memory.update", id=id, text="Deploy on Thursdays")
    page.go_back()
    expect(page.get_by_label("Title")).to_have_value("Release day")
    expect(page.get_by_role("alert").locator("ins")).to_have_text("Thursdays")
    button(page, "Save").click()
    expect(page.get_by_text("Not saved")).to_be_visible()
    assert client.call("memory.get", id=id)["title"] == ""
    button(page, "Keep my changes on top").click()
    button(page, "Save").click()
    expect(page.locator("h1")).to_have_text("Release day")
    saved = client.call("memory.get", id=id)
    assert (saved["text"], saved["cues"]) == ("Deploy on Thursdays", ["when, exactly", "ship"])


def test_it_shows_its_turn_and_its_forecast(visit, client, folder):
    where = {"session": "talk", "cwd": folder("api")}
    record(client, seq=1, user="An earlier turn", at="2025-01-01T10:00Z", **where)
    id = client.call("memory.write", text="Flaky tests get one retry", kind="note", agent="dsh", **where)[
        "id"
    ]
    record(client, seq=2, user="Retry flaky tests once", assistant="Noted.", **where)
    record(client, seq=3, user="A later turn", **where)
    page = visit(f"memory/{id}")
    expect(page.locator(".message p")).to_have_text(["Retry flaky tests once", "Noted."])
    expect(page.get_by_role("img", name="Heat over time")).to_be_visible()
    expect(page.locator(".card", has_text="If nobody uses it").locator("dt")).to_have_text(["Archive"])


def test_it_is_hidden_forgotten_deleted_and_erased_with_its_traces(visit, daemon, client, hold):
    id = client.call("memory.write", text="The door code is zebra4711")["id"]
    client.call("backup.create")
    page = visit(f"memory/{id}")
    for action, marks in [("Hide", "Hidden"), ("Forget", "HiddenArchived"), ("Delete", "Deleted")]:
        button(page, action).click()
        expect(page.locator(".titles")).to_contain_text(marks)
    held = hold("memory.erase")
    button(page, "Erase…").click()
    button(page, "Erase for good").click()
    # It is too late to cancel, and a browser closes any dialog at the second Escape.
    expect(button(page, "Cancel")).to_be_disabled()
    for _ in range(2):
        page.keyboard.press("Escape")
    held.release()
    expect(page.get_by_role("dialog", name="These may still hold it")).to_contain_text("Backup")
    button(page, "Erase for good").click()
    expect(page.get_by_text("No memories yet")).to_be_visible()
    assert refusal(client, "memory.history", id=id) == ("not_found", "id")
    eventually(lambda: not daemon.files_holding("zebra4711"))
    expect(visit(f"memory/{id}").get_by_text("Not found", exact=True)).to_be_visible()
