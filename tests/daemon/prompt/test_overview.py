"""What a person is shown of a project, and of a conversation's prompt."""

import pytest

from memoryd_client import MemorydError
from support.daemon import eventually
from support.talk import record, sections

SHOP = {"cwd": "/shop"}
RULE = "Never use default exports in this repo."


def say(client, *texts, cwd="/shop"):
    for number, text in enumerate(texts):
        record(client, f"{cwd}-{number}", 1, text, cwd=cwd)
    eventually(lambda: client.call("draft.list")["unread"] == 0)


def told(client, session, text=None):
    context = sections(client, session=session, **SHOP)
    return context + client.call("prompt.context", session=session, text=text, **SHOP)["text"]


def reasons(client, id, session="now"):
    lines = client.call("prompt.explain", session=session, **SHOP)["lines"]
    return [(line["place"], line["why"]) for line in lines if line["id"] == id and line["place"] != "index"]


def test_the_overview_sorts_what_holds_and_follows_a_correction(client):
    say(client, RULE, "the broker is on 5673", "the broker moved to 5680", "we'll finish the paging tomorrow")
    say(client, "Never deploy billing on a Friday.", cwd="/billing")
    old = client.write("Prices are in euros", kind="fact", **SHOP).id
    client.write("Prices are in cents", kind="fact", replaces=old, **SHOP)
    client.write("Invoices are numbered by year", kind="fact", **SHOP)
    client.write("The safe is behind the painting", hidden=True, **SHOP)

    known = client.call("project.overview", **SHOP)
    assert [[each["text"] for each in known[name]] for name in ("rules", "open_work", "lately")] == [
        [RULE],
        ["we'll finish the paging tomorrow"],
        ["Invoices are numbered by year"],
    ]
    assert [(each["older"]["text"], each["newer"]["text"]) for each in known["changes"]] == [
        ("Prices are in euros", "Prices are in cents"),
        ("the broker is on 5673", "the broker moved to 5680"),
    ]

    client.call("draft.promote", id=known["changes"][1]["newer"]["id"], text="the broker is on 5690")
    assert client.call("project.overview", **SHOP)["changes"][0]["newer"]["text"] == "the broker is on 5690"
    prompt = told(client, "now", "which port did the broker move to?")
    assert "5690" in prompt
    assert "5680" not in prompt
    assert "5673" not in prompt


def test_a_confirmed_rule_is_told_though_the_pinned_budgets_are_full(client):
    say(client, RULE)
    client.set_settings({"prompt.core_chars": 10, "prompt.applied_entries": 0, "prompt.last_time": False})
    [rule] = client.call("draft.list", **SHOP)["drafts"]
    kept = client.call("draft.promote", id=rule["id"])["id"]
    assert RULE in told(client, "now").partition("standing rules")[2]
    assert reasons(client, kept) == [("context", "rule")]
    client.call("memory.forget", id=kept)
    assert "disregard" in told(client, "now")
    assert RULE not in told(client, "later")


def test_what_is_left_out_leaves_one_conversation_only(client):
    say(client, RULE)
    [rule] = client.call("draft.list", **SHOP)["drafts"]
    memory = client.write("Prices are in cents", **SHOP).id
    assert RULE in client.call("prompt.explain", session="now", **SHOP)["context"]
    assert reasons(client, rule["id"]) == [("next", "rule")]
    assert RULE in told(client, "now")
    assert reasons(client, rule["id"]) == [("context", "rule")]

    for id in (rule["id"], memory):
        client.call("knowledge.leave_out", id=id, session="now", **SHOP)
    after = told(client, "now", "are prices in cents, and may I use default exports?")
    assert "disregard" in after
    assert "cents" not in after
    assert "default exports" not in after
    assert reasons(client, memory) == reasons(client, rule["id"]) == [("withheld", "left_out")]
    other = told(client, "other")
    assert "cents" in other
    assert RULE in other

    for id in (rule["id"], memory):
        client.call("knowledge.leave_out", id=id, out=False, session="now", **SHOP)
    again = told(client, "now")
    assert "cents" in again
    assert RULE in again
    with pytest.raises(MemorydError, match="no memory"):
        client.call("knowledge.leave_out", id="ffffffff", session="now", **SHOP)


def test_a_receipt_counts_all_that_is_out_and_gives_each_one_true_reason(client):
    notes = [{"text": f"Shelf {number} holds item {number * 7}", **SHOP} for number in range(100)]
    client.call("memory.write_many", memories=notes, **SHOP)
    hidden = client.write("The safe is behind the painting", hidden=True, **SHOP).id
    told(client, "now")
    receipt = client.call("prompt.explain", session="now", **SHOP)
    [use] = [each for each in receipt["budgets"] if each["name"] == "applied"]
    out = [line["id"] for line in receipt["lines"] if line["place"] == "applied" and not line["included"]]
    assert (use["entries"], len(out) + use["unlisted"]) == (12, 88)
    assert reasons(client, hidden) == [("withheld", "hidden")]

    client.call("memory.update", id=out[0], priority=90)
    assert reasons(client, out[0]) == [("next", "added")]
    told(client, "now")
    assert reasons(client, out[0]) == [("context", "added")]
