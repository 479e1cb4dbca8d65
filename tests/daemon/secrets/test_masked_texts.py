from support.talk import found

FIRST, SECOND = (f"The database password is {each}" for each in ("Maple#2031x", "Tiger#7755y"))


def test_masked_texts_do_not_merge_and_a_retry_does_not_pile_up(client):
    first = client.call("memory.write", text=FIRST, request_id="one")
    assert client.call("memory.write", text=FIRST, request_id="one")["id"] == first["id"]
    assert client.call("memory.write", text=SECOND)["action"] == "created"
    assert client.call("status")["counts"]["memories"] == 2


def test_a_new_secret_under_the_same_key_is_an_update(client):
    client.write(FIRST, key="db")
    assert client.write(SECOND, key="db").action == "updated"
    assert found(client) == ["The database password is [redacted]"]


def imported(client, records):
    reply = client.call("import.add", run=client.call("import.begin")["run"], records=records)
    return reply["counts"]["memory"]


def test_an_import_keeps_masked_texts_apart_and_repeats_none(client):
    records = [
        {"type": "memory", "id": f"{n:016x}", "text": text} for n, text in enumerate((FIRST, SECOND), 1)
    ]
    assert imported(client, records) == {"created": 2}
    assert imported(client, records) == {"skipped": 2}


def test_a_mask_takes_no_label_past_its_limit(client):
    def filled(most):
        return "x" * (most - 8) + " pwd=a1b"

    labels = {"tags": [filled(64)], "cues": [filled(200)], "title": filled(200), "key": filled(200)}
    memory = client.get(client.write("The cache is small", group=filled(200), **labels).id)
    assert memory.tags == ["x" * 56 + " pwd="]
    assert {len(each) for each in (*memory.cues, memory.title, memory.key, memory.group)} == {197}


def test_labels_that_an_earlier_mask_lengthened_import_whole(client):
    tag, name = "x" * 56 + " pwd=[redacted]", "x" * 192 + " pwd=[redacted]"
    record = {"type": "memory", "id": "a" * 16, "text": "The cache is small", "tags": [tag], "cues": [name]}
    assert imported(client, [record | {"key": name, "group": name}]) == {"created": 1}
    memory = client.get("a" * 16)
    assert (memory.tags, memory.cues, memory.key, memory.group) == ([tag], [name], name, name)
