from support.talk import turns

ASKED, BEGUN, ENDED = ("user", "Why is it slow?"), ("assistant", "Let me look."), ("assistant", "No index.")


def imported(client, *said):
    messages = [{"role": role, "text": text} for role, text in said]
    turn = {"type": "event", "session": "s", "seq": 1, "at": "2026-01-01T00:00:00Z", "cwd": "/p"}
    run = client.call("import.begin")["run"]
    counts = client.call("import.add", run=run, records=[turn | {"messages": messages}])["counts"]
    client.call("import.end", run=run)
    return counts["event"]


def test_a_turn_that_was_imported_while_it_ran_is_completed_by_the_next_import(client):
    assert imported(client, ASKED, BEGUN) == {"created": 1}
    assert imported(client, ASKED, ENDED, ENDED) == {"skipped": 1}
    assert imported(client, ASKED, BEGUN, ENDED) == {"merged": 1}
    assert imported(client, ASKED, BEGUN, ENDED) == imported(client, ASKED) == {"skipped": 1}
    [turn] = turns(client)
    assert [(each["role"], each["text"]) for each in turn["messages"]] == [ASKED, BEGUN, ENDED]
