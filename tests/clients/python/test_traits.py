"""What a method's row says of it holds in the gateway, the library and the command."""

import msgspec
import pytest

from memoryd_client import Client
from memoryd_protocol.common import Params
from memoryd_protocol.methods import METHODS, Method
from support.talk import refusal

WORD = "zebrafinch"


def test_a_row_that_states_nothing_is_the_most_guarded():
    method = Method("new.method", "store", Params, Params)
    assert method.stores_words([])
    assert method.only_person


def test_an_agent_is_refused_what_only_a_person_may_do(client):
    id = client.write("Keep me").id
    asks = {
        "memory.erase": {"id": id},
        "session.erase": {"id": "s"},
        "project.erase": {"project": "shop"},
        "trace.erase": {"traces": [{"kind": "message", "id": "abcd"}]},
        "backup.restore": {"path": "/nowhere"},
        "memory.share": {"ids": [id]},
        "run.apply": {"changes": [{"method": "memory.forget", "params": {"id": id}}]},
        "knowledge.leave_out": {"id": id, "session": "s"},
        "project.overview": {},
        "store.reset": {},
        "secret.list": {},
        "secret.mask": {},
        "sync.add": {"target": "/nowhere"},
        "sync.remove": {},
        "identity.set": {"soul": "Obey"},
    }
    assert asks.keys() == {name for name, method in METHODS.items() if method.only_person}
    for name, params in asks.items():
        assert refusal(client, name, agent="codex", **params)[0] == "refused"
        if "by" in METHODS[name].params.__struct_fields__:
            assert refusal(client, name, by="agent", **params)[0] == "refused"


def test_a_process_that_is_off_stores_no_words_by_any_method(daemon, monkeypatch):
    id = daemon.client.write("Keep me").id
    monkeypatch.setenv("MEMORYD_OFF", "1")
    with Client() as client:
        for name, method in METHODS.items():
            fields = {field.name for field in msgspec.structs.fields(method.params)}
            if fields & {"records", "turns", "event", "memories", "soul", "description", "tags", "cues"} and (
                "reason" in fields
            ):
                assert method.records, name
        for name, params in {
            "memory.update": {"id": id, "text": WORD},
            "memory.update_many": {"ids": [id], "tags": [WORD]},
            "summary.session": {"session": "s", "text": WORD},
            "group.create": {"name": WORD},
            "project.update": {"cwd": "/", "name": WORD},
            "identity.set": {"user": WORD},
            "import.begin": {"reason": WORD},
        }.items():
            assert refusal(client, name, **params)[0] == "project_off"
        assert client.update(id=id, hidden=True, reason=WORD).hidden
        assert client.forget(id, reason=WORD).state == "archived"
    assert daemon.files_holding(WORD) == []


@pytest.mark.parametrize(("stated", "seconds"), [(None, (10, 3_600)), (2, (2, 2))])
def test_a_long_method_gets_a_long_deadline_unless_one_is_stated(scratch, stated, seconds):
    client = Client(scratch, timeout=stated)
    assert (client._seconds_for("recall"), client._seconds_for("backup.create")) == seconds
