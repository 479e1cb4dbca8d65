"""Shorthand for what a harness does."""

import pytest

from memoryd_client import MemorydError
from memoryd_protocol.local import failures
from support.daemon import eventually


def exchange(user, assistant="OK."):
    return [{"role": "user", "text": user}, {"role": "assistant", "text": assistant}]


def record(client, session, seq, user, assistant="OK.", **fields):
    turn = {"session": session, "seq": seq, "messages": exchange(user, assistant), **fields}
    return client.call("turn.record", turns=[turn])


def solve(client, session, cwd, command, output, remedy):
    """A turn in which `command` fails, and `remedy` works in its place."""
    error = "\n".join(failures.telling_lines(command, output))
    steps = [
        {"tool": "Bash", "command": command, "failed": True, "error": error},
        {"tool": "Bash", "command": remedy},
    ]
    record(client, session, 1, "Run it", cwd=cwd, steps=steps)


def drafts(client, cwd=None):
    """The pending drafts' texts, once every turn recorded so far has been looked at."""
    marker = client.call("status")["counts"]["messages"]
    record(client, "marker", marker, f"Remember that the marker is {marker}.", cwd="/marker")
    eventually(
        lambda: any(f"is {marker}." in draft.text for draft in client.list_drafts(cwd="/marker").drafts)
    )
    return [draft.text for draft in client.list_drafts(cwd=cwd).drafts]


def sections(client, session, cwd=None, **params):
    reply = client.call("prompt.sections", session=session, cwd=cwd, **params)
    return "\n\n".join(section["text"] for section in reply["sections"] if section["text"])


def context(client, session, cwd=None, **params):
    return client.call("prompt.context", session=session, cwd=cwd, **params)["text"]


def first_prompt(client, session, cwd=None):
    return sections(client, session, cwd) + context(client, session, cwd)


def tool(client, name, caller=None, /, **arguments):
    reply = client.call("tools.call", name=name, arguments=arguments, **(caller or {}))
    assert not reply["is_error"], reply["text"]
    return reply["text"]


def found(client, query=None, **params):
    return [hit["text"] for hit in client.call("recall", query=query, **params)["hits"]]


def refusal(client, method, /, **params):
    """The error's type and field."""
    with pytest.raises(MemorydError) as raised:
        client.call(method, **params)
    return raised.value.type, raised.value.field


def section(client, name, session=None, cwd=None):
    [text] = [
        each.text
        for each in client.sections(session=session, cwd=cwd).sections
        if each.name == f"memory:{name}"
    ]
    return text


def turns(client):
    """Every stored turn, as an export has it."""
    records, cursor = [], None
    while True:
        page = client.call("export.read", cursor=cursor)
        records += page["records"]
        if not (cursor := page["cursor"]):
            return [
                each
                for each in records
                if each["type"] == "event" and each.get("topic", "turn.end") == "turn.end"
            ]


def said_in_turns(client):
    """For every stored turn, its agent and then its texts."""
    return [(turn["agent"], *(each["text"] for each in turn["messages"])) for turn in turns(client)]
