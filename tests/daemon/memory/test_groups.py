from support.talk import first_prompt, found, refusal, section, tool

HERE = {"session": "s", "cwd": "/p"}


def groups(client, **caller):
    return {group["name"]: group for group in client.call("group.list", **caller)["groups"]}


def tags(client, **caller):
    return {each["tag"]: each["count"] for each in client.call("tag.list", **caller)["tags"]}


def test_a_groups_life(client):
    tool(client, "memory_group", HERE, action="create", group="Ops", description="Runbooks", tags=["prod"])
    id = client.write("Drain before a deploy", group="ops", **HERE).id
    tool(
        client,
        "memory_group",
        HERE,
        action="update",
        group="Ops",
        name="运维",
        priority=40,
        auto_summary=True,
    )
    tool(client, "memory_group", HERE, action="bind", group="运维")
    tool(client, "memory_apply", HERE, action="set", groups=["运维"])
    listed = tool(client, "memory_group", HERE, action="list")
    assert (
        "[运维, count 1, priority 40, auto_summary, bound, applied, #prod] Runbooks" in listed.splitlines()[1]
    )
    assert client.get(id).group == "运维"
    assert refusal(client, "group.create", group="运维") == ("conflict", "group")
    assert refusal(client, "group.delete", group="Knowledge") == ("refused", "group")
    assert "Drain" in section(client, "knowledge", **HERE)

    assert "moved: 1" in tool(client, "memory_group", HERE, action="delete", group="运维")
    assert client.get(id).group == "Knowledge"
    assert [name for name, group in groups(client, **HERE).items() if group["bound"]] == ["Conversations"]
    assert client.call("knowledge.get", **HERE)["state"] == "none"
    assert section(client, "knowledge", **HERE) == ""


def test_unbind(client):
    client.call("group.bind", group="Knowledge", **HERE)
    tool(client, "memory_group", HERE, action="unbind")
    assert groups(client, **HERE)["Conversations"]["bound"]
    assert refusal(client, "group.bind", group="Knowledge") == ("invalid_params", "session")


def test_a_groups_scope_moves_its_memories_but_spares_those_set_on_their_own(client):
    follower = client.write("follows", group="Ops", **HERE).id
    own = client.write("set on its own", group="Ops", scope="project", **HERE).id
    foreign = client.write("another project's", group="Ops", cwd="/other").id
    changed = client.call("group.update", group="Ops", scope="global", **HERE)
    assert (changed["moved"], changed["spared"]) == (1, 1)
    assert [client.get(id).scope for id in (follower, own, foreign)] == ["global", "project", "project"]
    assert client.write("later", group="Ops", **HERE).scope == "global"
    assert client.call("group.update", group="Ops", scope="session", **HERE)["moved"] == 2
    assert found(client, group="Ops", session="other", cwd="/p") == ["set on its own"]


def test_a_group_with_nothing_visible_is_not_shown(client):
    client.write("secret", group="Merger", cwd="/other")
    client.call("group.create", group="Empty", cwd="/other")
    assert set(groups(client, **HERE)) == {"Knowledge", "Conversations"}
    assert set(groups(client, cwd="/other")) == set(groups(client, scope="all")) >= {"Merger", "Empty"}
    client.call("knowledge.apply", groups=["Merger"], **HERE)
    assert "Merger" not in first_prompt(client, **HERE)
    assert "secret" not in first_prompt(client, **HERE)


def test_several_memories_take_several_changes_at_once_or_none(client):
    ids = [client.write(text, tags=["old", "keep"], **HERE).id for text in ("one", "two")]
    changes = {"scope": "global", "group": "Ops", "priority": 70, "pin": "base", "hidden": True}
    tool(client, "memory_update", HERE, ids=ids, add_tags=["new"], remove_tags=["OLD"], **changes)
    for memory in map(client.get, ids):
        assert {name: getattr(memory, name) for name in changes} == changes
        assert memory.tags == ["keep", "new"]
    assert refusal(client, "memory.update_many", ids=[ids[0], "ffffffff"], priority=1) == ("not_found", "ids")
    assert client.get(ids[0]).priority == 70
    too_many = [f"tag{n}" for n in range(31)]
    assert refusal(client, "memory.update_many", ids=ids, add_tags=too_many) == ("invalid_params", "add_tags")


def test_system_tags_are_searched_and_filtered_but_never_set(client):
    client.write("typed by hand")
    tool(client, "memory_write", text="saved in a turn")
    assert found(client, "origin:agent") == found(client, tags=["origin:agent"]) == ["saved in a turn"]
    assert tags(client) == {"origin:person": 1, "origin:agent": 1}
    assert refusal(client, "memory.write", text="forged", tags=["Origin:person"]) == (
        "invalid_params",
        "tags",
    )


def test_a_hidden_memory_vanishes_everywhere_until_shown_again(client):
    id = client.write("The vault code rotates monthly", tags=["vault"], group="Ops", **HERE).id
    client.call("knowledge.apply", ids=[id], session="picker", cwd="/p")

    def traces():
        return [
            bool(found(client, "vault", **HERE)),
            "vault" in section(client, "index", **HERE),
            "vault" in first_prompt(client, "picker", "/p"),
            "vault" in client.context("vault code", cwd="/p").text,
            "vault" in tags(client, **HERE),
            "Ops" in groups(client, **HERE),
            bool(client.status().counts.memories),
        ]

    assert all(traces())
    client.update(id, hidden=True)
    assert not any(traces())
    assert found(client, "vault", include_hidden=True, **HERE)
    client.update(id, hidden=False)
    client.sections(epoch=1, **HERE)
    assert all(traces())
