"""Secrets that are in the store already. The `store` fixture does not mask, so it stands for older rules."""

from datetime import UTC, datetime

import pytest

from memoryd.rules.search.snippets import snippet
from memoryd.rules.secrets.admission import Events
from memoryd.rules.summaries.plan import both_ends
from memoryd.storage.capture import events
from memoryd_protocol.events import parse_event
from support.talk import context, exchange, sections, tool

SECRET = "zq7xk2wv9Tb4"
PADDING = "The weather was fine. " * 200


@pytest.fixture
def earlier(stopped_daemon, folder):
    from support.store import Store

    store, cwd = Store(stopped_daemon.home), folder("api")
    store.clock = lambda: datetime.now(UTC)
    said = f"Use {SECRET} as the password for the kestrel cluster"
    store.write(said, pin="core", tags=[f"pwd={SECRET}"], cwd=cwd)
    store.write(f"| OSPREY_PASSWORD | {SECRET} |\nThe osprey queue runs on port 5673", cwd=cwd)
    store.call(
        "memory.update", id=store.write(f"密码如下：{SECRET}", cwd=cwd), text="It has moved to the vault"
    )
    store.call("memory.delete", id=store.write(f"root:{SECRET}@tcp(db)/shop", cwd=cwd))
    turn = {
        "session": "old",
        "seq": 1,
        "cwd": cwd,
        "messages": exchange(
            f"{said}. Why does the login job time out?",
            "The sessions table has no index, so I added one in db/schema.sql.",
        ),
    }
    store.commit(lambda tx: events.record(tx, _as_stored(turn)))
    store.db.close()
    return cwd


def _as_stored(turn):
    return Events("turn.end", [parse_event("turn.end", turn)])


def test_none_reaches_a_prompt_a_tool_or_a_model(earlier, daemon, endpoint):
    client = daemon.client
    client.set_settings(endpoint.settings())
    summarised = client.call("summary.session", session="old", cwd=earlier)
    assert (sent := str(endpoint.requests)) != "[]", summarised
    assert "kestrel" in sent
    told = sections(client, "new", earlier)
    assert "Use [redacted] as the password" in told
    client.write("Something else changes", cwd=earlier)
    assert sections(client, "new", earlier) == told
    recalled = context(client, "new", earlier, text="Which port does the osprey queue run on?")
    recalled += tool(client, "memory_recall", {"cwd": earlier}, query="kestrel osprey")
    assert "OSPREY_PASSWORD | [redacted]" in recalled
    assert SECRET not in told + recalled + sent
    # The upgrade itself changes no text.
    assert SECRET in str(client.call("recall", query="kestrel", cwd=earlier))


def test_a_cut_does_not_part_a_secret_from_its_label():
    text = f"{PADDING}password: {SECRET} opens the kestrel cluster. {PADDING}"
    for most in range(30, 120):
        assert SECRET[-6:] not in snippet(text, {"kestrel": 1}, most)
        assert SECRET[-6:] not in both_ends(
            f"{PADDING}password: {SECRET} opens the kestrel cluster.", most + 40
        )
