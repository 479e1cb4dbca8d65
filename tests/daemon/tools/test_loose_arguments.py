"""Arguments in the shapes in which models send them."""

import json

import pytest

from memoryd.tools import _SETS
from support.talk import tool

CALLER = {"session": "s", "cwd": "/p", "agent": "dsh"}
TOOLS = {f"{name} {each.name}": each for name, tools in _SETS.items() for each in tools}


def sample(schema):
    if schema["type"] == "array":
        return [sample(schema["items"])] * 2
    plain = {"string": "word", "integer": 3, "number": 2.5, "boolean": False, "object": {"a": "b"}}
    return schema["enum"][0] if "enum" in schema else plain[schema["type"]]


@pytest.mark.parametrize("definition", TOOLS.values(), ids=TOOLS)
def test_every_argument_may_come_as_a_string_or_empty(definition):
    schemas = {**definition.arguments, **definition.unlisted}
    typed = {name: sample(schema) for name, schema in schemas.items()}
    meant = {definition.renamed.get(name, name): value for name, value in typed.items()}
    quoted = {name: value if isinstance(value, str) else json.dumps(value) for name, value in typed.items()}
    commas = {
        name: ", ".join(value)
        for name, value in typed.items()
        if type(value) is list and type(value[0]) is str
    }
    for sent in (typed, quoted, quoted | commas, json.dumps(quoted)):
        assert definition.checked(sent) == meant
    required = {name: typed[name] for name in definition.required}
    for empty in ("", " ", None):
        assert definition.checked(dict.fromkeys(schemas, empty) | required) == definition.checked(required)


@pytest.mark.parametrize("tags", ['["ci", "发版"]', "ci, 发版", "ci，发版", "['ci', '发版']", "[ci, 发版]"])
def test_a_list_in_a_string(client, tags):
    tool(client, "memory_write", CALLER, text="[1, 2]", tags=tags, key="", importance="4", about_user="False")
    [hit] = client.recall(cwd="/p").hits
    assert (hit.text, set(hit.tags), hit.importance, hit.scope) == ("[1, 2]", {"ci", "发版"}, 4, "project")


def test_an_empty_field_changes_nothing_and_nested_ones_are_read_too(client):
    memory = {"text": "CI runs on Jenkins", "title": "CI", "tags": "ci", "key": "", "priority": "70"}
    tool(client, "memory_write", CALLER, text="", memories=json.dumps([memory]))
    [hit] = client.recall(cwd="/p").hits
    assert hit.id in tool(client, "memory_recall", CALLER, id="", query="jenkins", limit="5", sources=[])
    assert hit.id in tool(client, "memory_recall", CALLER, kind=f"lesson,{hit.kind}", offset="0")
    tool(
        client,
        "memory_update",
        CALLER,
        id=hit.id,
        ids=[],
        title="",
        tags="",
        add_tags="build",
        importance=5.0,
    )
    changed = client.get(hit.id)
    assert (changed.title, set(changed.tags), changed.priority) == ("CI", {"ci", "build"}, 70)
    tool(client, "memory_update", CALLER, id=hit.id, tags="[]")
    assert not client.get(hit.id).tags

    tool(client, "memory_apply", CALLER, groups="[]")
    assert client.call("prompt.explain", **CALLER)["applied"]["state"] == "none"

    client.set_settings({"tools.set": "vault"})
    entry = {"content": "Deploy on Thursdays", "base": "true", "title": ""}
    tool(client, "memory_write", CALLER, group="Ops", entries=json.dumps(entry), scope="")
    assert client.recall(query="deploy", cwd="/p").hits[0].pin == "base"


@pytest.mark.parametrize(
    ("name", "value"), [("importance", "high"), ("about_user", "maybe"), ("memories", "[{")]
)
def test_what_is_not_plain_is_refused_by_name(client, name, value):
    result = client.call("tools.call", **CALLER, name="memory_write", arguments={"text": "x", name: value})
    assert result["is_error"]
    assert name in result["text"]
