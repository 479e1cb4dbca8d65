"""The file's size over years of daily use, on a virtual clock and with summaries off."""

import logging
from itertools import cycle, islice

import structlog
import trio

from benchmarks import corpus
from benchmarks.measure import header, row
from benchmarks.stores import scratch_home
from memoryd_protocol.local.home import Home
from support.consistency import drafts_are_captured, opened
from support.in_process import Clock, running_daemon, until

YEARS = 3
SESSIONS, TURNS = 2, 10
# A day's memories. The first three are never deleted, so the file cannot quite stop growing.
LASTING = [{"kind": "fact"}, {"kind": "decision"}, {"kind": "lesson"}]
PASSING = 2


class Routine:
    """One person's days: conversations with their prompts, a recall in each, new memories, and a pass."""

    def __init__(self, client, clock, texts, lasting=LASTING):
        self.call, self.clock, self.texts, self.lasting = client.call, clock, texts, lasting
        self.cwd = str(Home().root.with_name("project"))
        self.day = 0
        self._limits = cycle([21, 20])

    async def live_a_day(self):
        self.day += 1
        for number in range(SESSIONS):
            await self._converse({"session": f"{self.day}-{number}", "cwd": self.cwd, "agent": "bench"})
        memories = [{"text": next(self.texts), **fields} for fields in self.lasting]
        memories += [
            {"text": f"tmp{self.day}x{n} and", "kind": "note", "importance": 1} for n in range(PASSING)
        ]
        await self.call(
            "memory.write_many", memories=[each | {"cwd": self.cwd, "by": "agent"} for each in memories]
        )
        await self.wait(days=1)

    async def wait(self, days):
        # Turns are kept until draft capture has read them, and it waits for a quiet moment in real time.
        await until(_all_turns_are_read)
        self.clock.advance(days=days)
        # Drafts expire on a timer that the virtual clock does not move. Any new setting wakes it too.
        await self.call("settings.set", values={"recall.limit": next(self._limits)})
        run = await self.call("forget.run")
        assert run["state"] == "done", run

    async def _converse(self, caller):
        said = list(islice(self.texts, 2 * TURNS))
        # One conversation a day leaves a draft.
        if caller["session"].endswith("-0"):
            said[-1] = f"The root cause is this: {said[-1]}"
        await self.call("prompt.sections", **caller)
        await self.call("prompt.context", text=said[0], **caller)
        await self.call("recall", query=said[0][:40], limit=5, **caller)
        turns = [
            {
                **caller,
                "seq": seq,
                "tools": ["read"],
                "messages": [{"role": "user", "text": user}, {"role": "assistant", "text": assistant}],
            }
            for seq, (user, assistant) in enumerate(zip(said[::2], said[1::2], strict=True))
        ]
        await self.call("turn.record", turns=turns)


async def _all_turns_are_read():
    with opened(Home()) as db:
        return drafts_are_captured(db)


def database_bytes():
    """The size that the file has once the WAL is folded in, which it may not be yet."""
    with opened(Home()) as db:
        return db.pragma("page_count") * db.pragma("page_size")


async def simulate():
    clock = Clock()
    async with running_daemon(clock) as client:
        await client.call(
            "settings.set",
            values={
                "summary.mode": "off",
                "capture.message_days": 180,
                "forget.history_days": 180,
                "forget.snapshot_days": 365,
            },
        )
        routine = Routine(client, clock, corpus.texts())
        header("Years", "File", "WAL", "Active memories", "Messages", "Pending drafts")
        for half in range(1, 2 * YEARS + 1):
            while routine.day < half * 365 / 2:
                await routine.live_a_day()
            counts = (await client.call("status"))["counts"]
            sizes = database_bytes(), Home().database.with_suffix(".db-wal").stat().st_size
            row(
                half / 2,
                *(f"{size / 1e6:.1f} MB" for size in sizes),
                *(f"{counts[name]:,}" for name in ("memories", "messages", "drafts")),
            )


def main():
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
    with scratch_home():
        trio.run(simulate)
