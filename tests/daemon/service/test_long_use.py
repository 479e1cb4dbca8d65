"""The short form of the `long_use` benchmark: the same days, with retention cut to a few of them."""

import random

import pytest

from benchmarks.long_use import Routine, database_bytes
from memoryd_protocol.local.home import Home
from support.in_process import Clock, running_daemon

RETENTION = [
    "capture.draft_days",
    "capture.message_days",
    "forget.days.note",
    "forget.window_days",
    "forget.observe_days",
    "forget.snapshot_days",
    "forget.history_days",
    "forget.session_days",
]


def texts():
    """Made up, so that the test runs without the labelled data. New words keep coming, as in real use."""
    chance = random.Random(0)
    while True:
        yield " ".join(f"w{chance.randrange(10**6)}" for _ in range(40))


@pytest.mark.slow
async def test_the_file_levels_off_and_shrinks_once_everything_has_expired():
    clock = Clock()
    async with running_daemon(clock) as client:
        await client.call("settings.set", values=dict.fromkeys(RETENTION, 3) | {"summary.mode": "off"})
        empty = database_bytes()
        routine = Routine(client, clock, texts(), lasting=[])
        sizes = []
        for _ in range(60):
            await routine.live_a_day()
            sizes.append(database_bytes() - empty)
        # Peaks, because the index merges in steps. With no retention the second would be half as large again.
        assert max(sizes[40:]) < 1.15 * max(sizes[20:40])

        # One pass for each rung, and for the snapshots and history that those leave.
        for _ in range(4):
            await routine.wait(days=10)
        counts = (await client.call("status"))["counts"]
        assert counts == {"memories": 0, "episodes": 0, "messages": 0, "drafts": 0}
    assert Home().database.stat().st_size - empty < max(sizes) / 4
