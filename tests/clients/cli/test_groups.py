"""Groups, tags, and changes to several memories."""

import re


def test_a_group_is_made_changed_renamed_and_deleted(memoryd, write, client):
    flags = ["--description", "发布流程", "-t", "ci", "--priority", "70", "--auto-summary"]
    assert memoryd("group", "create", "Ops", *flags) == "Created the group Ops.\n"
    follower = write("周五不发布", group="Ops")
    stayer = write("Deploy from main", group="Ops", scope="project")
    assert re.search(r"Ops +2 +70 +- +\[auto-summary\] 发布流程 #ci\n", memoryd("group"))

    moved = memoryd("group", "edit", "ops", "--scope", "global", "--tag", "", "--no-auto-summary")
    assert "1 memory moved to global scope.\n1 memory stayed" in moved
    assert [client.call("memory.get", id=id)["scope"] for id in (follower, stayer)] == ["global", "project"]
    renamed = memoryd.json("group", "rename", "Ops", "运维")["group"]
    assert (renamed["name"], renamed["tags"], renamed["auto_summary"]) == ("运维", [], False)

    assert "--yes" in memoryd.fails("group", "delete", "运维")
    assert "2 memories moved to" in memoryd("group", "delete", "运维", "--yes")
    assert "memoryd group" in memoryd.fails("group", "edit", "运维", "--priority", "1")


def test_summaries_are_bound_and_unbound(memoryd, write):
    write("Deploy from main", group="Ops")
    assert "bound to Ops" in memoryd("group", "bind", "ops", "--session", "s")
    assert re.search(r"Ops .*\[bound\]", memoryd("group", "--session", "s"))
    memoryd("group", "unbind", "--session", "s")
    assert not re.search(r"Ops .*\[bound\]", memoryd("group", "--session", "s"))


def test_several_memories_are_edited_and_hidden_together(memoryd, write, client):
    first, second = write("Use pnpm", tags=["js", "old"]), write("周五不发布", tags=["old"])
    memoryd.fails("edit", first, "00000000", "--add-tag", "lost")
    edited = memoryd.json("edit", first[:8], second, "--add-tag", "规则", "--remove-tag", "old")["memories"]
    assert [memory["tags"] for memory in edited] == [["js", "规则"], ["规则"]]

    assert memoryd("hide", first) == f"Hid {first[:8]}: Use pnpm\n"
    tags = memoryd("tags")
    assert re.search(r"^1 +custom +规则$", tags, re.M)
    assert not re.search(r" js$", tags, re.M)
    assert memoryd("unhide", first, second).splitlines() == [
        f"Unhid {first[:8]}: Use pnpm",
        f"Not hidden {second[:8]}: 周五不发布",
    ]

    system_tag = client.call("memory.get", id=first)["system_tags"][0]
    assert re.search(rf"system +{system_tag}$", tags, re.M)
    assert re.search(rf"system tags +{system_tag}.*confirmed +yes", memoryd("show", first), re.S)


def test_a_contradictory_command_line_is_refused(memoryd):
    assert "one id" in memoryd.fails("edit", "aaaa", "bbbb", "--text", "same", code=2)
    assert "what to change" in memoryd.fails("group", "edit", "Ops", code=2)
    assert "--all" in memoryd.fails("tags", "--all", "--scope", "global", code=2)
    assert "only one" in memoryd.fails("apply", "--session", "s", "--none", "-g", "Ops", code=2)
