"""Dates are shown in the zone that filters them."""

import pytest

from memoryd_client import Client

AT = "2026-03-29T20:30:00Z"


def test_the_setting_beats_the_shell(memoryd, client, write, scratch):
    client.set_settings({"timezone": "Pacific/Auckland"})
    id = write("The ferry was late", at=AT)
    assert "2026-03-30" in memoryd(
        "recall", "ferry", "--since", "2026-03-30", "--until", "2026-03-30", TZ="UTC"
    )
    assert "ferry" not in memoryd("list", "--until", "2026-03-29")
    assert "2026-03-30 09:30" in memoryd("show", id)
    memoryd("export", "--markdown", str(scratch / "notes"))
    assert "2026-03-30" in (scratch / "notes/01-memories.md").read_text()


@pytest.mark.slow
def test_auto_is_the_daemons_zone_in_every_shell(memoryd, home):
    memoryd("start", TZ="Asia/Shanghai")
    with Client(home.root) as client:
        id = client.write("The ferry was late", at=AT).id
    assert "2026-03-30 04:30" in memoryd("show", id, TZ="America/New_York")
