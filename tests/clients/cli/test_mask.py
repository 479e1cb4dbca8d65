"""The store's own operations do not mask, so they stand for older rules."""

import pytest

from memoryd.rules.secrets.admission import Events
from memoryd.storage.capture import events
from memoryd_protocol.events import parse_event
from support.store import Store
from support.talk import exchange, found

SECRET = "zq7xk2wv9tb4"


@pytest.fixture
def kept(stopped_daemon):
    store = Store(stopped_daemon.home)
    id = store.write(f"The kestrel password is {SECRET}", tags=[f"pwd={SECRET}"], group=f"pwd={SECRET}")
    store.call("memory.update", id=store.write(f"密码如下：{SECRET}"), text="It has moved to the vault")
    store.call("memory.delete", id=store.write(f"root:{SECRET}@tcp(db)/shop"))
    turn = parse_event(
        "turn.end", {"session": "s", "seq": 1, "messages": exchange(f"curl -su me:{SECRET} host")}
    )
    store.commit(lambda tx: events.record(tx, Events("turn.end", [turn])))
    draft = {
        "id": "d" * 16,
        "fingerprint": 1,
        "signal": "remember",
        "state": "pending",
        "text": f"pwd={SECRET}",
    }
    store.commit(lambda tx: tx.insert("drafts", draft | {"at": tx.now, "created_at": tx.now}))
    store.db.close()
    return id


def about_secrets(memoryd):
    return next(each for each in memoryd.json("doctor")["findings"] if each["check"] == "secrets")


def test_doctor_counts_them_and_mask_leaves_no_byte(kept, daemon, memoryd):
    backup = daemon.client.call("backup.create")["path"]
    assert "memoryd mask" in about_secrets(memoryd)["fix"]
    shown = memoryd("mask", "--yes")
    assert {line.split(":")[0] for line in shown.splitlines() if SECRET in line} >= {
        *("memory", "history", "deleted", "message", "draft", "group")
    }
    assert backup in shown
    assert about_secrets(memoryd)["level"] == "ok"
    assert found(daemon.client, "kestrel") == ["The kestrel password is [redacted]"]
    for file in daemon.home.root.glob("memory.db*"):
        assert SECRET.encode() not in file.read_bytes(), file


def test_what_is_spared_stays(kept, daemon, memoryd):
    memoryd("mask", "--yes", "--spare", f"memory:{kept}")
    assert [each["id"] for each in daemon.client.call("secret.list")["secrets"]] == [kept]
