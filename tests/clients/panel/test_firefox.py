import pytest

from support.daemon import eventually
from support.firefox import firefox
from support.talk import found, record


@pytest.mark.browser
def test_the_main_paths(panel, client, folder, scratch):
    client.set_settings({"summary.mode": "rules"})
    record(client, "s", 1, "Always use pnpm in this repo, never npm.", cwd=folder("shop"), agent="dsh")
    eventually(lambda: client.call("draft.list", scope="all")["drafts"])
    client.call("summary.run")
    with firefox(scratch / "firefox") as tab:

        def visit(route):
            tab.evaluate(f"location.hash = '#/{route}'")
            tab.sees(f"main[data-view={route.partition('?')[0]}]")

        tab.go(panel.url)
        tab.sees("main[data-view]")
        visit("new")
        tab.type("main textarea", "发票用 **euro** 结算")
        tab.click("main button", "Save")
        tab.sees(".prose strong", "euro")
        assert "发票用 **euro** 结算" in found(client, scope="all")

        visit("board")
        client.call("memory.write", text="Written elsewhere", scope="global")
        tab.sees(".tile", "Written elsewhere")
        tab.type("[type=search]", "发票")
        tab.sees("main:has(mark)", "euro")
        for view in ("home", "review"):
            visit(view)
            tab.sees("main", "pnpm")
        visit("knowledge?session=s")
        tab.click("main h1", "Knowledge")
        visit("timeline")
        tab.click(".episode-head")
        tab.sees(".episode-body a", "Open or edit")
        visit("activity")
        tab.click("button", "Tidy now")
        tab.sees("h2", "Tidied")

        visit("settings?q=forget.enabled")
        tab.click("[role=switch]")
        eventually(lambda: not client.get_settings()["forget.enabled"])
        tab.click("[role=tab]", "Projects")
        tab.click("button", "Isolate…")
        tab.click("dialog button", "Isolate")
        tab.sees(".badge", "Isolated")
        for name, text in (("Agents", "Lending"), ("Sync", "Set up sync"), ("Data", "Backups")):
            tab.click("[role=tab]", name)
            tab.sees("[role=tabpanel]", text)
        assert tab.errors == []
