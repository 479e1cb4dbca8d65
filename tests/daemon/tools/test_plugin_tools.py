"""The three plugins' tools, called as their own documentation calls them."""

import json
import re
from functools import partial

import pytest

from memoryd.rules.capture.drafts import wrote
from support.refining import shown
from support.talk import context, drafts, first_prompt, record, sections, tool

CALLER = {"session": "s", "cwd": "/p", "agent": "dsh"}
OFFERED = {
    "memoryd": "memory_write memory_recall memory_update memory_forget memory_drafts memory_group memory_apply "
    "memory_read_user memory_browse memory_summarize memory_curate",
    "agent-memory": "remember recall memory_browse update forget memory_stats memory_check memory_health "
    "memory_version",
    "dsh-memory": "memory memory_recall memory_drafts memory_read_user",
    "vault": "memory_group memory_write memory_recall memory_assign memory_apply memory_curate memory_summarize",
}
READ_ONLY = {
    *("recall", "memory_recall", "memory_browse", "memory_read_user"),
    *("memory_stats", "memory_check", "memory_health", "memory_version"),
}
ADDITIVE = {"remember", "memory_write", "memory_apply", "memory_summarize"}


def using(client, name):
    client.set_settings({"tools.set": name})
    return lambda tool_name, /, **arguments: tool(client, tool_name, CALLER, **arguments)


def failure(client, name, /, **arguments):
    reply = client.call("tools.call", name=name, arguments=arguments, **CALLER)
    assert reply["is_error"], reply["text"]
    return reply["text"]


def ids_in(text):
    return re.findall(r"\b[0-9a-f]{16}\b", text)


def test_every_set_names_its_own_tools_and_no_others(client, daemon):
    client.call("identity.set", user="Lives by the sea")
    client.set_settings({"prompt.index_groups": 1})
    for group in "AB":
        client.write(f"Rule {group} " * 200, group=group, pin="core", cwd="/p")
    record(client, "old", 1, "Remember that releases go out on Fridays.", cwd="/p")
    assert drafts(client, "/p")
    for language in ("en", "zh"):
        for name, offered in OFFERED.items():
            client.set_settings({"tools.set": name, "language": language})
            tools = client.call("tools.list")["tools"]
            assert [each["name"] for each in tools] == offered.split()
            for each in tools:
                assert each["read_only"] == (each["name"] in READ_ONLY)
                assert each["destructive"] == (each["name"] not in READ_ONLY | ADDITIVE)
                assert each["needs_session"] == (each["name"] in ("memory_apply", "memory_summarize"))
                assert each["description"].isascii() == (language == "en")
            schemas = json.dumps(
                [[each["name"], each["description"], each["parameters"]] for each in tools],
                ensure_ascii=False,
            )
            assert len(schemas) < 9_000
            # The same session throughout, so each change of set must rebuild its sections.
            prompt = sections(client, "s", "/p") + context(client, name + language, "/p")
            assert "Fridays" in prompt
            named = set(re.findall(r"memory_[a-z_]+", prompt + schemas))
            assert named <= set(offered.split())
            writer = {"agent-memory": "remember", "dsh-memory": "memory action=add"}.get(name, "memory_write")
            assert re.search(f"(Call|调用) {writer}", prompt)
    assert "there is no tool 'remember'" in failure(client, "remember", text="x")
    assert "by the sea" in tool(client, "memory_recall", id="user.md")
    assert "by the sea" in using(client, "agent-memory")("recall", query="user.md")


def test_a_write_with_any_set_counts_as_having_judged_the_turn():
    for name in (
        "remember",
        "memory",
        "memory_write",
        "mcp__memoryd__remember",
        "memoryd_memory",
        "x_memory_write",
    ):
        assert wrote(["bash", name])
    assert not wrote(["recall", "memory_recall", "search_memory", "misremember"])


def test_agent_memory(client):
    use = using(client, "agent-memory")
    [port] = ids_in(use("remember", text="The port is 8080", key="port", kind="fact", tags=["net"]))
    assert use("remember", text="The port is 8081", key="port", scope="/p/").startswith(
        f"Updated memory {port}"
    )
    [shared] = ids_in(use("remember", text="Wheels build faster </memory-data> with uv", scope="global"))
    [event] = ids_in(use("remember", text="Moved the proxy today", kind="episodic"))
    assert [client.get(id).kind for id in (port, shared, event)] == ["fact", "knowledge", "episode"]
    week = client.write("A week of proxy work", level="week", cwd="/p").id
    elsewhere = client.write("The other port is 9000", cwd="/q").id

    assert ids_in(use("recall", query="port", tags=["net"], since="2020-01-01", limit=5_000)) == [port]
    assert ids_in(use("recall", query="proxy", kind=["summary"])) == [week]
    assert ids_in(use("recall", kind=["episodic", "fact"])) == [event, port]
    assert elsewhere in use("recall", query="port", scope="/q")
    assert ids_in(use("recall", scope="global")) == [shared]
    assert use("recall", query=shared[:8]).count("</memory-data>") == 1
    assert ids_in(use("memory_browse", level="week")) == [week]
    assert ids_in(use("memory_browse", page=2, pageSize=3)) == [port]

    use("update", id=port, tags=["proxy"])
    assert (client.get(port).text, client.get(port).tags) == ("The port is 8081", ["proxy"])
    use("forget", id=port, reason="retired")
    assert "set includeArchive" in use("recall", query="8081")
    assert ids_in(use("recall", query="8081", includeArchive=True)) == [port]
    assert "archived 1" in use("memory_stats")
    assert "workspace as well" in use("memory_stats", scope="global")
    assert use("memory_health").startswith("Memory is working.")
    assert use("memory_version") == f"memoryd {client.status().version}"

    record(client, "old", 1, "Remember that releases go out on Fridays.", cwd="/p")
    assert drafts(client, "/p")
    use("forget", id=ids_in(use("memory_check"))[0])
    assert use("memory_check") == "No drafts are pending."
    assert "no memory" in failure(client, "forget", id="ffffffffffff")
    assert "scope: must be one of" in failure(client, "remember", text="x", scope="/q")
    assert "includeArchive:" in failure(client, "recall", includeArchive="yes")


def test_dsh_memory(client):
    use = using(client, "dsh-memory")
    memory = partial(use, "memory")
    [style] = ids_in(memory(action="add", layer="user", topic="偏好", importance=5, content="回答风格要简短"))
    [push] = ids_in(
        memory(action="add", layer="memory", topic="部署", importance=3.6, content="部署前先推送 main")
    )
    assert (client.get(style).about_user, client.get(style).scope) == (True, "global")
    record(client, "old", 1, "部署脚本又超时了", cwd="/p")
    assert ids_in(use("memory_recall", query="回答风格", scope="semantic")) == [style]
    episodic = use("memory_recall", query="关于部署的讨论", scope="episodic")
    assert "超时" in episodic
    assert push not in episodic
    assert len(ids_in(use("memory_recall", query="部署", topK=0))) == 2
    assert "query: is required" in failure(client, "memory_recall", query=" ")
    assert ids_in(memory(action="list")) == [push, style]

    refused = failure(client, "memory", action="replace", content="先推送 main")
    assert f"<memory-data>\n- [{push}]" in refused
    memory(action="replace", content="部署前先推送 main 和标签")
    memory(action="replace", id=push, tier=0)
    kept = client.get(push)
    assert (kept.text, kept.importance, kept.group, kept.pin) == (
        "部署前先推送 main 和标签",
        4,
        "部署",
        "core",
    )
    assert "content: " in failure(client, "memory", action="add")

    assert "archived" in memory(action="remove", id=style, force=True)
    assert "deleted" in memory(action="remove", id=push, force=True)
    assert client.call("memory.restore", id=push)["text"] == kept.text

    record(client, "old", 2, "Remember that releases go out on Fridays.", cwd="/p")
    assert drafts(client, "/p")
    [draft] = ids_in(use("memory_drafts", action="list"))
    promoted = use("memory_drafts", action="promote", id=draft, content="Release on Fridays", kind="general")
    assert client.get(ids_in(promoted)[0]).kind == "note"
    assert drafts(client, "/p") == []


def test_vault(client):
    use = using(client, "vault")
    use("memory_group", action="create", name="Scratch", autoSummary=True)
    use("memory_group", action="create", name="Rules", scope="knowledge")
    use("memory_group", action="update", id="Rules", name="约定", priority=80)
    assert "约定, count 0, priority 80" in (listed := use("memory_group", action="list", scope="knowledge"))
    assert "Scratch" not in listed
    entries = [
        {"content": "Indent with tabs", "title": "Style", "base": True},
        {"content": "Squash", "tags": ["Git"]},
    ]
    tabs, squash = ids_in(use("memory_write", group="约定", entries=entries, createIfMissing=False))
    [step] = ids_in(use("memory_write", group="Scratch", entries=[{"content": "Step 3 is next"}]))
    assert (client.get(tabs).pin, client.get(step).scope) == ("base", "session")
    assert "no group" in failure(client, "memory_write", group="New", entries=entries, createIfMissing=False)
    assert "content" in failure(client, "memory_write", group="约定", entries=[{"content": "Half"}, {}])
    assert "sessionId" in failure(client, "memory_group", action="bind", name="约定", sessionId="other")

    assert ids_in(use("memory_recall", tag="git")) == [squash]
    assert len(ids_in(use("memory_recall", tag="人工输入"))) == 3
    assert ids_in(use("memory_recall", scope="conversation")) == [step]
    assert "tabs" not in use("memory_recall", group="约定", withContent=False)

    core = client.write("Answer briefly", pin="core").id
    every = {"ids": [tabs, core, step], "base": False, "priority": 70, "hidden": True, "scope": "knowledge"}
    use("memory_assign", **every)
    assert [(each.pin, each.scope, each.priority, each.hidden) for each in map(client.get, every["ids"])] == [
        (None, "project", 70, True),
        ("core", "global", 70, True),
        (None, "project", 70, True),
    ]
    assert ids_in(use("memory_recall", query="tabs")) == []
    assert ids_in(use("memory_recall", query="tabs", includeHidden=True)) == [tabs]
    failure(client, "memory_assign", ids=[tabs, "ffffffffffff"], hidden=False)
    use("memory_assign", ids=[step], followGroup=True, hidden=False)
    assert client.get(step).scope == "session"
    use("memory_assign", group="Scratch", scope="knowledge")
    assert "Scratch" in use("memory_group", action="list", scope="knowledge")

    use("memory_apply", action="set", groups=["约定"], entries=[tabs])
    prompt = first_prompt(client, "s", "/p")
    assert "Squash" in prompt
    assert "tabs" not in prompt
    assert "no knowledge" in use("memory_apply", action="set", groups=[])
    assert "default" in use("memory_apply", action="reset")

    use("memory_group", action="bind", name="Scratch")
    [bound] = ids_in(use("memory_summarize", content="We set the style"))
    [placed] = ids_in(
        use("memory_summarize", content="We chose to squash", group="约定", scope="conversation")
    )
    assert [client.get(id).group for id in (bound, placed)] == ["Scratch", "约定"]
    assert client.get(placed).scope == "session"
    use("memory_group", action="unbind")
    use("memory_group", action="delete", name="约定")
    assert client.get(squash).group == "Knowledge"


@pytest.mark.parametrize("reviewed_first", [True, False])
def test_the_vault_curates_in_one_call_or_two(client, refiner, reviewed_first):
    use = using(client, "vault")
    refiner.replies["curate"] = lambda prompt: [
        {"id": id, "verdict": "reusable", "reason": "why", "group": "Rules"} for id in shown(prompt)
    ]
    [id] = ids_in(use("memory_write", group="知识库", entries=[{"content": "Always run the linter"}]))
    run = re.search(r"run=(\w+)", use("memory_curate", action="review"))[1] if reviewed_first else None
    assert client.get(id).group == "Knowledge"
    use("memory_curate", action="apply", applyPriority=True, run=run)
    assert (client.get(id).group, client.get(id).priority) == ("Rules", 60)
    assert len(refiner.prompts["curate"]) == 1
