from support.talk import drafts, record


def test_a_person_sees_what_was_learned_and_why_it_is_told(memoryd, client):
    record(client, "a", 1, "the broker is on 5673", cwd=memoryd.cwd)
    record(client, "b", 1, "the broker moved to 5680", cwd=memoryd.cwd)
    drafts(client, memoryd.cwd)
    listed = memoryd.run("list", COLUMNS="200")
    assert "No memories" not in listed.stderr
    assert "the broker moved to 5680" in listed.stdout
    assert "[outdated by" in listed.stdout
    assert len(memoryd.json("list")["learned"]) == 2

    told, _, left_out = memoryd("prompt", "connect to the broker", "--explain").partition("Left out")
    assert ("5680" in told, "5673" in told, "5673" in left_out) == (True, False, True)
    assert "new value" in memoryd("conflicts")
    [pair] = memoryd.json("conflicts")["outdated"]
    memoryd("conflicts", "dismiss", pair["older"]["id"][:8], pair["newer"]["id"][:8])
    assert "5673" in memoryd("prompt", "connect to the broker")
