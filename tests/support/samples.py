"""Values for tests of the pure rules."""

from datetime import UTC, datetime

from memoryd_protocol.memories import Memory, Origin

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)


def memory(text="The staging cache listens on port 6380", **fields):
    times = dict.fromkeys(("at", "created_at", "updated_at", "used_at"), NOW)
    defaults = {
        "id": "0" * 16,
        "version": 1,
        "scope": "global",
        "group": "Knowledge",
        "origin": Origin(by="agent"),
    }
    return Memory(text=text, **(times | defaults | fields))
