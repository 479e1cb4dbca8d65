"""An erase takes the names of the folders that a conversation was in, and lifts no border."""

import pytest

from memoryd_protocol.local import conversations, switch
from support.talk import found, record, sections


@pytest.fixture
def shop(folder, git):
    git(root := folder("shop"), "init")
    return root


def visit(client, session, *folders):
    for each in folders:
        sections(client, session, each)


@pytest.mark.parametrize("erased", ["session", "project", "everything"])
def test_no_trail_names_what_was_erased(client, shop, folder, erased):
    inner, other = folder("shop/merger"), folder("blog")
    visit(client, "s", inner, other)
    record(client, "s", 1, "We decided on ninja.", cwd=inner)
    visit(client, "passing", other, inner)
    if erased == "session":
        client.call("session.erase", id="s")
    else:
        client.call(*(["project.erase"] if erased == "project" else ["store.reset"]), project=shop)

    left = {"session": [other, inner], "project": [other], "everything": []}[erased]
    assert conversations.directories(client.home, "passing") == left
    assert len(list((client.home.root / "trails").iterdir())) == bool(left)


def test_a_conversation_that_stored_nothing_can_be_erased(client, shop):
    conversations.follow(client.home, "s", shop)
    client.call("session.erase", id="s")
    assert conversations.directories(client.home, "s") == []


@pytest.mark.parametrize("border", ["off", "isolated"])
@pytest.mark.parametrize("method", ["session.erase", "project.erase", "store.reset"])
def test_an_erased_conversation_stays_within_its_border(client, shop, folder, border, method):
    inner, other = folder("shop/merger"), folder("blog")
    visit(client, "s", inner)
    record(client, "s", 1, "We decided on ninja.", cwd=inner)
    client.call("project.update", cwd=shop, **{border: True})
    client.call(method, **({"id": "s"} if method == "session.erase" else {"project": shop}))

    assert conversations.directories(client.home, "s") == [shop]
    assert switch.is_barred(client.home, "s", other) == (border == "off")
    record(client, "s", 2, "The zebrafinch deal closes in May.", cwd=other)
    assert found(client, "zebrafinch", cwd=other) == []


def test_a_pause_stays_in_the_trail(client, shop):
    conversations.follow(client.home, "s", shop, paused=True)
    client.call("session.erase", id="s")
    assert conversations.was_paused(client.home, "s")
