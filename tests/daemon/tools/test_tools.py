import json
import re

import pytest

from support.talk import found, tool

CALLER = {"session": "s", "cwd": "/p", "agent": "dsh"}


def id_in(text):
    return re.search(r"\b[0-9a-f]{16}\b", text)[0]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_schemas_are_small_and_safe_in_a_template(client, language):
    client.set_settings({"language": language})
    tools = client.call("tools.list")["tools"]
    assert {"memory_write", "memory_recall", "memory_update", "memory_forget", "memory_drafts"} <= {
        each["name"] for each in tools
    }
    shown = [{key: each[key] for key in ("name", "description", "parameters")} for each in tools]
    assert len(json.dumps(shown, ensure_ascii=False)) < 9_000
    assert "{{" not in json.dumps(tools)


def test_each_result_says_what_happened(client):
    created = tool(client, "memory_write", CALLER, text="CI runs on Jenkins", title=None)
    id = id_in(created)
    assert created.startswith(f"Created memory {id} (")
    assert client.get(id).origin.by == "agent"
    assert tool(client, "memory_write", CALLER, text="CI runs on Jenkins.").startswith(
        f"Merged into memory {id}"
    )
    similar = tool(client, "memory_write", CALLER, text="CI runs on Buildkite")
    assert "out of date?" in similar
    assert f"[{id}] CI runs on Jenkins" in similar
    assert "version 2" in tool(client, "memory_update", CALLER, id=id, text="CI ran on Jenkins")
    assert f"[{id}, " in tool(client, "memory_recall", CALLER, query="jenkins")
    assert "archived" in tool(client, "memory_forget", CALLER, id=id)
    assert "Nothing found" in tool(client, "memory_recall", CALLER, query="jenkins")


def test_several_memories_at_once(client):
    said = tool(client, "memory_write", CALLER, memories=[{"text": "one"}, {"text": "two"}], tags=["batch"])
    assert said.count("Created memory") == 2
    assert set(found(client, tags=["batch"], cwd="/p")) == {"one", "two"}


@pytest.mark.parametrize(
    ("name", "arguments", "named"),
    [
        ("memory_write", {}, "text: is required"),
        ("memory_write", {"text": " "}, "text: is required"),
        ("memory_write", {"text": "x", "importance": 9}, "importance"),
        ("memory_write", {"text": "x", "by": "person"}, "by: no such argument"),
        ("memory_write", {"memories": [{"text": "x", "cwd": "/other"}]}, "cwd: no such argument"),
        ("memory_write", {"memories": [{"text": "x", "pin": "up"}]}, "pin: must be one of base, core, none"),
        ("memory_write", "text", "must be an object"),
        ("memory_update", {"id": "abcd"}, "at least one field"),
        ("memory_forget", {"id": "abcdef"}, "no memory has the id"),
        ("memory_drafts", {"action": "burn"}, "action"),
        ("memory_erase", {}, "there is no tool"),
    ],
)
def test_bad_arguments_are_an_error_result(client, name, arguments, named):
    result = client.call_tool(name, arguments, **CALLER)
    assert result.is_error
    assert named in result.text
    assert client.status().counts.memories == 0
