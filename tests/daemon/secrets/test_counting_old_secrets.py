"""`doctor` reads only what older rules may have stored. The `store` fixture does not mask, so it stands for them."""

import pytest

from memoryd.rules.secrets.admission import Events
from memoryd.storage.capture import events
from memoryd.storage.forgetting import secrets
from memoryd.storage.tables import removed
from memoryd_protocol.events import parse_event
from memoryd_protocol.forgetting import MaskSecrets
from support.talk import exchange

SECRET = "zq7xk2wv9Tb4"


def say(store, seq, text):
    turn = {"session": "s", "seq": seq, "cwd": "/p", "messages": exchange(text, "Noted.")}
    store.commit(lambda tx: events.record(tx, Events("turn.end", [parse_event("turn.end", turn)])))


@pytest.fixture
def old(store):
    """The id of a memory with a secret, in a store that is then marked as the upgrade marks it."""
    id = store.write(f"The kestrel password is {SECRET}")
    say(store, 1, f"password: {SECRET}")
    for table in ("memories", "revisions", "events"):
        store.db.execute(
            f"UPDATE meta SET value = (SELECT max(n) FROM {table}) WHERE key = 'unmasked.{table}'"
        )
    return id


def remove_first_message(store):
    id = store.read(lambda tx: tx.value("SELECT id FROM messages ORDER BY n"))
    store.commit(lambda tx: removed.take(tx, "messages", id, "id = ?", id))


def test_rows_from_after_the_upgrade_are_not_read(store, old):
    store.write(f"The osprey password is {SECRET}")
    say(store, 2, f"pwd: {SECRET}")
    assert secrets.count(store.db) == 2
    assert len(store.read(lambda tx: secrets.list_all(tx, None)).secrets) == 4


def test_old_words_are_followed_into_new_rows(store, old):
    store.call("memory.update", id=old, text="It has moved to the vault")
    remove_first_message(store)
    listed = store.read(lambda tx: secrets.list_all(tx, None)).secrets
    assert [each.kind for each in listed] == ["history", "draft", "removed"]
    assert secrets.count(store.db) == 3


def test_a_removed_message_is_masked_too(store, old):
    remove_first_message(store)
    store.commit(lambda tx: secrets.mask(tx, MaskSecrets()))
    assert store.read(lambda tx: tx.column("SELECT text FROM removed")) == ["password: [redacted]"]
    assert secrets.count(store.db) == 0
