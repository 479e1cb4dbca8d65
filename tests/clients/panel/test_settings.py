import os
import zipfile

import pytest
from playwright.sync_api import expect

from support.daemon import eventually
from support.talk import found, sections

SCRIPT = "</textarea><img src=x onerror=alert(1)>"


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def row(page, key):
    page.get_by_role("searchbox").fill(key)
    return page.locator(".setting:visible")


def enter(field, text):
    field.fill(text)
    field.blur()


def becomes(client, key, value):
    eventually(lambda: client.get_settings()[key] == value)


@pytest.fixture
def desktop(scratch, monkeypatch):
    """Its editor writes a line into the file that it is given. It must come before `panel`."""
    for name in ("xdg-open", "open"):
        (scratch / name).write_text('#!/bin/sh\nfor file; do :; done\nprintf "I write Rust." > "$file"\n')
        (scratch / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(scratch), prepend=os.pathsep)


def test_every_setting_is_offered_and_each_sort_is_saved_or_refused(visit, client, endpoint):
    client.set_settings(endpoint.settings())
    page = visit("settings")
    common = region(page, "Common")
    common.get_by_label("Model", exact=True).select_option("endpoint/scripted")
    becomes(client, "model.choice", "endpoint/scripted")
    assert set(page.locator("details .key").all_text_contents()) == set(client.get_settings())
    common.get_by_label("Active forgetting").press("Space")
    becomes(client, "forget.enabled", False)
    common.get_by_label("Summaries").select_option(label="By rules")
    becomes(client, "summary.mode", "rules")

    limit = row(page, "recall.limit")
    enter(limit.get_by_role("textbox"), "5000")
    expect(limit.get_by_role("alert")).to_have_text("Must be a whole number from 1 to 1,000.")
    # A change from elsewhere shows, and leaves the refused text alone.
    client.set_settings({"recall.auto_hits": 7})
    expect(page.get_by_label("Automatic hits")).to_have_value("7")
    expect(limit.get_by_role("textbox")).to_have_value("5000")
    enter(limit.get_by_role("textbox"), "1,000")
    becomes(client, "recall.limit", 1000)
    expect(limit.get_by_role("alert")).to_be_hidden()
    button(limit, "Back to the default: 20").click()
    becomes(client, "recall.limit", 20)

    windows = row(page, "model.peak.windows")
    enter(windows.get_by_role("textbox"), "08:00-09:00\nnoon")
    expect(windows.get_by_role("alert")).to_contain_text("Item 2: This is not in the right form")
    enter(row(page, "recall.synonyms").get_by_role("textbox"), "billing，计费\n\ncart, basket")
    becomes(client, "recall.synonyms", [["billing", "计费"], ["cart", "basket"]])
    assert client.get_settings()["model.peak.windows"] == ["09:00-12:00", "14:00-18:00"]

    picker = row(page, "refine.model")
    picker.get_by_role("combobox").select_option(label="Custom…")
    enter(picker.get_by_role("textbox"), "half")
    expect(picker.get_by_role("alert")).to_contain_text("provider/model")
    enter(picker.get_by_role("textbox"), "other/large")
    becomes(client, "refine.model", "other/large")
    picker.get_by_role("combobox").select_option(label="Automatic")
    becomes(client, "refine.model", "")
    row(page, "no such thing")
    expect(page.get_by_text("No setting matches")).to_be_visible()

    row(page, "语言").get_by_label("Language", exact=True).select_option("zh")
    expect(page.get_by_role("heading", name="设置", exact=True)).to_be_visible()
    page.set_viewport_size({"width": 390, "height": 700})
    visit("settings?q=model.peak.timezone", "?embed&bare")
    enter(page.get_by_label("高峰时段的时区"), "Mars/Base")
    expect(page.get_by_role("alert")).to_have_text("须为 IANA 时区名，如 Asia/Shanghai。")
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_editors_follow_the_files_and_keep_what_is_typed(desktop, visit, client, daemon):
    client.call("identity.set", user="I write Go.")
    page = visit("settings")
    page.get_by_role("tab", name="Options").press("ArrowRight")
    soul, user, custom = (region(page, name) for name in ("soul.md", "user.md", "Custom prompt"))
    soul.get_by_role("textbox").fill(SCRIPT)
    button(user, "Open in editor").click()
    expect(user.get_by_role("textbox")).to_have_value("I write Rust.")
    daemon.home.soul.write_text("Be brief.")
    expect(soul.get_by_role("alert")).to_contain_text("changed elsewhere")
    page.reload()
    expect(soul.get_by_role("textbox")).to_have_value(SCRIPT)
    button(soul, "Overwrite").click()
    expect(soul).to_contain_text("Saved")
    assert daemon.home.soul.read_text() == SCRIPT

    custom.get_by_role("textbox").fill("x" * 8_001)
    button(custom, "Save").click()
    expect(custom.get_by_role("alert")).to_have_text("Must have at most 8,000 characters.")
    custom.get_by_role("textbox").fill("Answer in French.")
    custom.get_by_role("textbox").press("Control+s")
    custom.get_by_role("switch").check()
    eventually(lambda: "Answer in French." in sections(client, None))


def test_a_download_brings_back_what_a_reset_removed(visit, client, scratch):
    client.write("The port is 8080")
    page = visit("settings?tab=data")
    for name, file in (("Download a backup", "backup.db"), ("Export", "export.zip")):
        with page.expect_download() as download:
            button(page, name).click()
        download.value.save_as(scratch / file)
    with zipfile.ZipFile(scratch / "export.zip") as export:
        assert any(b"The port is 8080" in export.read(name) for name in export.namelist())

    dialog = page.get_by_role("dialog")
    button(page, "Reset memory…").click()
    button(dialog, "Continue").click()
    button(dialog, "Reset everything").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Type “reset”")
    assert found(client) == ["The port is 8080"]
    dialog.get_by_role("textbox").fill("reset")
    page.keyboard.press("Enter")
    expect(page.locator(".backup", has_text="Before a reset")).to_be_visible()
    assert found(client) == []

    (scratch / "notes.txt").write_text("not a backup")
    page.locator("[type=file]").set_input_files(scratch / "notes.txt")
    button(dialog, "Restore").click()
    expect(dialog.get_by_role("alert")).to_contain_text("is not a memoryd backup")
    button(dialog, "Cancel").click()
    page.locator("[type=file]").set_input_files(scratch / "backup.db")
    button(dialog, "Restore").click()
    expect(page.get_by_text("Restored. Memories: 1.")).to_be_visible()
    assert found(client) == ["The port is 8080"]

    button(page.locator(".backup", has_text="Before a restore"), "Restore").click()
    button(dialog, "Restore").click()
    eventually(lambda: found(client) == [])


def test_what_would_not_work_is_said_where_it_is_set(visit, daemon, accessible, page_errors):
    page = visit("settings")
    common = region(page, "Common")
    expect(common.get_by_label("Key file")).to_be_visible()
    enter(common.get_by_label("Endpoint URL"), "http://127.0.0.1:99999/v1")
    expect(common.get_by_text("This is not in the right form")).to_be_visible()
    common.get_by_label("Model", exact=True).select_option("custom")
    enter(common.get_by_label("Custom model"), "foo/bar")
    expect(page.locator(".warning")).to_contain_text("foo/bar, is not available")
    accessible()

    sound = daemon.home.config.read_text()
    daemon.home.config.write_text("not [toml")
    expect(broken := page.locator(".warning", has_text="config.toml")).to_be_visible()
    daemon.home.config.write_text(sound)
    expect(broken).to_be_hidden()

    page.get_by_role("tab", name="Instructions").click()
    custom = page.get_by_role("region").filter(has=page.get_by_role("switch"))
    custom.get_by_role("textbox").fill("Answer in verse.")
    button(custom, "Save").click()
    expect(unused := custom.get_by_text("Its switch is off")).to_be_visible()
    accessible()
    custom.get_by_role("switch").check()
    expect(unused).to_be_hidden()

    page.get_by_role("tab", name="Data").click()
    accessible()
    daemon.stop()
    button(page, "Export").click()
    expect(page.locator(".toast.failed")).to_contain_text("memoryd start")
    assert all("503" in each for each in page_errors)
    page_errors.clear()
