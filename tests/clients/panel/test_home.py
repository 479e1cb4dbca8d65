from playwright.sync_api import expect

from support.daemon import eventually
from support.panel import Panel
from support.talk import record

SCRIPT = '<img src=x onerror="throw 1">'
RULE = "Never use default exports in this repo."


def test_the_first_screen_shows_what_was_learned_and_takes_each_verdict(client, visit, accessible):
    client.call("knowledge.reset", session="from-nowhere")
    page = visit("")
    expect(page.get_by_text("memoryd setup")).to_be_visible()
    expect(page.get_by_label("Project").get_by_role("option")).to_have_text(["All projects"])
    said = (RULE, "the broker is on 5673", "the broker moved to 5680", "we'll finish the paging tomorrow")
    for number, text in enumerate(said):
        record(client, f"talk-{number}", 1, text, cwd="/shop")
    note = client.write(f"Invoices are numbered by year {SCRIPT}", cwd="/shop").id
    rules, work, changes, lately = (
        page.get_by_role("region", name=name)
        for name in ("Rules", "Open work", "What changed", "Learned lately")
    )
    expect(page.get_by_role("heading", level=1)).to_contain_text("shop")
    expect(changes.locator("del")).to_have_text("the broker is on 5673")
    expect(work).to_contain_text("paging")
    expect(lately).to_contain_text(SCRIPT)
    rules.get_by_title("Where it came from").click()
    expect(page.get_by_role("dialog").locator(".by-user")).to_contain_text(RULE)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()

    used = client.call("memory.get", id=note)["used_at"]
    page.get_by_role("searchbox").fill("connect to the broker and list the invoices by year")
    page.keyboard.press("Enter")
    trial = page.get_by_role("region", name="Try a request")
    expect(trial.locator(".reason", has_text="replaced it").first).to_contain_text("5673")
    trial.get_by_text("The exact text").click()
    expect(trial.locator("pre", has_text="5680")).to_be_visible()
    assert client.call("memory.get", id=note)["used_at"] == used
    accessible()

    record(client, "elsewhere", 1, "Never deploy billing on a Friday.", cwd="/billing")
    work.get_by_role("button", name="Drop").click()
    expect(work).to_contain_text("Nothing was left open")
    page.get_by_role("button", name="Undo").click()
    expect(work).to_contain_text("paging")
    work.get_by_role("button", name="Confirm").click()
    expect(work).to_contain_text("Confirmed")
    rules.get_by_role("button", name="Use everywhere").click()
    expect(rules).to_contain_text("All projects")
    assert RULE in str(client.call("prompt.sections", cwd="/billing"))
    changes.get_by_role("button", name="Correct").click()
    page.get_by_label("What is true").fill("the broker is on 5690")
    page.get_by_role("button", name="Save").click()
    expect(changes).to_contain_text("5690")
    expect(trial).not_to_contain_text("5680")

    lately.get_by_title("Where it came from").click()
    expect(page.locator("main")).to_have_attribute("data-view", "memory")


def test_knowledge_shows_quotations_leaves_one_out_and_keeps_its_conversation(client, visit, accessible):
    record(client, "earlier", 1, RULE, cwd="/shop")
    notes = [{"text": f"Shelf {number} holds item {number * 7}", "cwd": "/shop"} for number in range(100)]
    client.call("memory.write_many", memories=notes, cwd="/shop")
    client.write("The safe is behind the painting", hidden=True, cwd="/shop")
    record(client, "now", 1, "Tidy the shelves", cwd="/shop")
    page = visit("knowledge")
    expect(page.locator(".part pre", has_text="standing rules")).to_contain_text(RULE)
    expect(page.get_by_text("88 left out")).to_be_visible()
    expect(page.locator(".reason", has_text="It is hidden")).to_contain_text("painting")
    page.locator("li", has_text=RULE).get_by_role("button", name="Leave out").click()
    expect(page.locator(".reason", has_text="left out of this conversation")).to_contain_text(RULE)
    assert RULE not in client.call("prompt.context", session="now", cwd="/shop")["text"]
    expect(page.locator(".part pre", has_text=RULE)).to_have_count(0)
    accessible()

    page.get_by_role("link", name="painting").click()
    record(client, "later", 1, "Another matter", cwd="/shop")
    page.go_back()
    expect(page.locator("summary.conversation")).to_contain_text("Tidy the shelves")
    page.get_by_role("button", name="Let in").click()
    expect(page.locator(".part pre", has_text="standing rules")).to_contain_text(RULE)


def test_the_page_says_when_it_cannot_follow(daemon, scratch, blank_page):
    page, trouble = blank_page, blank_page.locator(".connection")
    with Panel(scratch / "first.log") as first:
        page.goto(first.url)
        expect(page.get_by_text("How to begin")).to_be_visible()
        daemon.stop()
        expect(trouble).to_contain_text("The daemon has stopped")
        daemon.start()
        expect(trouble).to_be_hidden()
        form = page.context.new_page()
        form.add_init_script("Storage.prototype.getItem = () => null")
        form.goto(f"{first.origin}/sign-in.html")
        eventually(form.get_by_label("Token").is_enabled)
    expect(trouble).to_contain_text("server has stopped")
    form.get_by_label("Token").fill(first.url)
    form.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("server has stopped")

    with Panel(scratch / "second.log", ("--no-open", "--port", first.origin.rpartition(":")[2])) as second:
        expect(trouble).to_contain_text("Open the new link")
        page.context.new_page().goto(second.url)
        expect(trouble).to_be_hidden()


def test_the_page_follows_a_config_file_that_is_broken_and_mended(daemon, visit):
    page = visit("settings")
    expect(page.locator(".live[aria-busy]")).to_have_count(0)
    daemon.home.config.write_text("language = [")
    expect(page.get_by_text("last good settings").first).to_be_visible()
    daemon.home.config.write_text("")
    expect(page.get_by_text("last good settings")).to_have_count(0)
