"""Which agent wrote a memory, by each path, as `memoryd show` tells it."""

import re

from support.refining import only
from support.talk import drafts, record, tool


def test_show_names_the_agent(client, refiner, memoryd):
    def written_by(word):
        [hit] = client.recall(word, cwd=memoryd.cwd, sources=["memories"]).hits
        return re.search(r"written by +(.*)", memoryd("show", hit.id))[1]

    caller = {"session": "codex:1", "cwd": memoryd.cwd, "agent": "codex"}
    record(client, user="Remember that invoices are sent on Mondays.", seq=1, **caller)
    drafts(client, memoryd.cwd)
    tool(client, "memory_drafts", caller, action="promote", id=client.list_drafts(**caller).drafts[0].id)
    assert written_by("invoices") == "agent in codex (session codex:1)"

    client.set_settings(only("extract"))
    record(client, "s", 1, "We decided to build with ninja from now on.", cwd=memoryd.cwd, agent="dsh")
    client.call("summary.session", session="s")
    refiner.replies["extract"] = [{"text": "Builds use ninja.", "kind": "env", "said_by": "user"}]
    client.call("refine.run")
    assert written_by("ninja") == "refine in dsh (session s)"
