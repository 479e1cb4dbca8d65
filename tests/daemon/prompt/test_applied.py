import re

from support.talk import context, refusal, section, sections, tool

HERE = {"session": "s", "cwd": "/p"}


def applied(client, **caller):
    return re.findall(r"^- \[\w+\] (\w+)", section(client, "knowledge", **(caller or HERE)), re.MULTILINE)


def test_the_three_states(client):
    client.write("known", cwd="/p")
    client.write("runbook", group="Ops", cwd="/p")
    client.write("convention", pin="base", cwd="/p")
    client.write("personal " + "x" * 500, about_user=True)
    assert applied(client) == ["known"]
    assert "personal" not in sections(client, **HERE)
    assert "applies: Ops" in tool(client, "memory_apply", HERE, action="set", groups=["ops"])
    assert applied(client) == ["runbook"]
    assert "no knowledge" in tool(client, "memory_apply", HERE, action="set", groups=[])
    assert applied(client) == []
    assert "convention" in section(client, "base", **HERE)
    assert applied(client, session="other", cwd="/p") == ["known"]
    assert "default: Knowledge" in tool(client, "memory_apply", HERE, action="reset")
    assert applied(client) == ["known"]
    assert refusal(client, "knowledge.apply", groups=["Nowhere"], **HERE) == ("not_found", "groups")


def test_the_order_and_the_live_quota(client):
    def write(text, **fields):
        return client.write(text, kind="note", **({"agent": "dsh", "at": "2026-01-01"} | fields)).id

    write("older")
    write("newer", at="2026-02-01")
    write("confirmed", agent=None, at="2025-01-01")
    write("important", importance=5, at="2024-01-01")
    write("toolong " + "x" * 2_400, priority=90)
    write("prioritised", priority=10, importance=1)
    write("lifted", group="Ops", importance=1)
    client.call("group.update", group="Ops", priority=50)
    client.call("knowledge.apply", groups=["Knowledge", "Ops"], ids=[write("picked", cwd="/other")], **HERE)
    assert applied(client) == ["picked", "lifted", "prioritised", "important", "confirmed", "newer", "older"]
    assert "More exists" in section(client, "knowledge", **HERE)
    client.set_settings({"prompt.applied_entries": 2})
    assert applied(client) == ["picked", "lifted"]


def test_another_sessions_group_is_reached_only_on_purpose(client):
    client.write("theirs", group="Spike", scope="session", session="them", cwd="/p")
    client.write("default", scope="session", session="them", cwd="/p")
    assert applied(client) == []
    client.write("foreign", group="Elsewhere", scope="session", session="far", cwd="/other")
    for every_session, expected in ((False, {}), (True, {"Knowledge": 1, "Spike": 1})):
        listed = client.call("group.list", every_session=every_session, **HERE)["groups"]
        assert {group["name"]: group["count"] for group in listed if group["count"]} == expected
    client.call("knowledge.apply", groups=["Spike"], **HERE)
    before = sections(client, **HERE)
    assert applied(client) == ["theirs"]
    client.write("later", group="Spike", scope="session", session="them", cwd="/p")
    client.write("unapplied", cwd="/p")
    told = context(client, **HERE)
    assert "later" in told
    assert "unapplied" not in told
    assert sections(client, **HERE) == before


def test_the_receipt(client):
    texts = {"pinned": {"pin": "core"}, "x" * 3_000: {}, "quoted": {}, "The nginx config": {"group": "Ops"}}
    ids = [client.write(text, cwd="/p", **fields).id for text, fields in texts.items()]
    hidden = client.write("gone", hidden=True, cwd="/p").id
    assert not client.call("prompt.explain", **HERE)["stored"]
    held = client.call("prompt.sections", **HERE)["sections"]
    ids += [client.write("added", cwd="/p").id, hidden]
    context(client, text="restart nginx", **HERE)

    receipt = client.call("prompt.explain", **HERE)
    assert (receipt["stored"], receipt["sections"]) == (True, held)
    lines = {
        (ids.index(line["id"]), line["place"], line["included"], line["why"]) for line in receipt["lines"]
    }
    assert lines == {
        (0, "core", True, "pinned"),
        (1, "applied", False, "no_room"),
        (1, "index", True, "indexed"),
        (2, "applied", True, "applied_group"),
        (3, "index", True, "indexed"),
        (3, "context", True, "relevant"),
        (4, "context", True, "added"),
        (5, "withheld", False, "hidden"),
    }
    [core] = [use for use in receipt["budgets"] if use["name"] == "core"]
    assert (core["chars"], core["max_chars"], core["entries"]) == (len("- [12345678] pinned\n"), 500, 1)
    assert receipt["notes"] == ["Groups that are not applied: Ops.", "Hidden memories: 1."]
    chinese = client.call("prompt.explain", language="zh", **HERE)
    assert (chinese["notes"][0], chinese["sections"]) == ("未应用的组：Ops。", held)


def test_a_default_group_stays_one_under_a_new_name(client):
    client.call("group.create", group="Ops")
    client.set_settings({"prompt.default_groups": ["ops"]})
    for old, new in (("Ops", "Runbooks"), ("Runbooks", "运维")):
        client.call("group.update", group=old, name=new)
        assert client.call("knowledge.get", session="s")["groups"] == [new]
