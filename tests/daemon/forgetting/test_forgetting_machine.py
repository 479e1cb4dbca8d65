"""Any order of use, time, passes and undos keeps what is protected, and loses nothing beyond recovery.

The rules are restated here from the specification. Nothing is imported from the daemon's own.
"""

import os
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from queue import SimpleQueue
from threading import Thread

import pytest
import trio
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from memoryd_client import Client, MemorydError
from support.daemon import eventually
from support.in_process import Clock, running_daemon

# With room for rounding on the very day that a threshold is reached.
COLD, FROZEN = 0.05 + 1e-9, 0.01 + 1e-9
OBSERVATION, SESSION, HISTORY, SNAPSHOT = (timedelta(days=days) for days in (30, 90, 180, 365))
BOOKKEEPING = {"version", "updated_at", "heat"}
USE = {"used_at", "recalls", "window_start"}
LADDER = {"pin", "state", "archived_at", "archive_reason"}

JUNK = "tmp{n} and"
SOUND = "The service tmp{n} reads its settings from /etc/app/{n}.toml, because the image is read-only."
PLAIN = {"kind": "note", "importance": 1, "by": "agent"}
KINDS = ["preference", "env", "fact", "decision", "lesson", "knowledge", "task", "episode"]
# Each is one step from a memory that goes all the way down, so that one rule alone has to save it.
TRAITS = [
    {},
    {"pin": "core"},
    {"pin": "base"},
    {"about_user": True},
    {"priority": 50},
    {"by": "person"},
    {"hidden": True},
    {"tags": ["ops"], "title": "x", "cues": ["临时"], "group": "Runbooks", "epistemic": "inferred"},
    {"importance": 5, "pin": "core"},
    *({"importance": importance} for importance in (2, 3, 4, 5)),
    *({"kind": kind} for kind in KINDS),
]
traits = st.sampled_from(TRAITS)
texts = st.sampled_from([JUNK, JUNK, SOUND])
picks = st.integers(0, 99)


@contextmanager
def daemon_in_thread(clock):
    """Hypothesis cannot await, so the actors get a thread of their own."""
    started = SimpleQueue()

    async def serve():
        stop = trio.Event()
        async with running_daemon(clock):
            started.put((trio.lowlevel.current_trio_token(), stop))
            await stop.wait()

    thread = Thread(target=trio.run, args=[serve], daemon=True)
    thread.start()
    token, stop = started.get(timeout=60)
    try:
        with Client(timeout=60) as client:
            yield client
    finally:
        token.run_sync_soon(stop.set)
        thread.join()


def without(memory, *ignored):
    return memory and {name: value for name, value in memory.items() if name not in set().union(*ignored)}


def pick(choices, index):
    return list(choices)[index % len(choices)]


@dataclass
class Pass:
    run: str
    at: datetime
    before: dict[str, dict]
    after: dict[str, dict | None]
    # Since the pass: changed by a caller; and written to in any way, if only by a later pass or undo.
    edited: set[str] = field(default_factory=set)
    disturbed: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)


class Forgetting(RuleBasedStateMachine):
    def __init__(self, scratch, seen):
        super().__init__()
        self.seen = seen
        self.clock = Clock()
        self.stack = ExitStack()
        os.environ["MEMORYD_HOME"] = self.stack.enter_context(tempfile.TemporaryDirectory(dir=scratch))
        self.call = self.stack.enter_context(daemon_in_thread(self.clock)).call
        self.call(
            "settings.set",
            values={"forget.history_days": HISTORY.days, "forget.snapshot_days": SNAPSHOT.days},
        )
        self.memories = {}  # As last seen; None once deleted.
        self.words = {}
        self.deleted = {}
        self.prioritised = set()
        self.corrected_at = {}
        self.applied = {}
        self.passes = []

    def teardown(self):
        self.stack.close()

    def get(self, id):
        try:
            return self.call("memory.get", id=id)
        except MemorydError as error:
            if error.type != "not_found":
                raise
            return None

    def look(self):
        return {id: self.get(id) for id in self.memories}

    def living(self):
        return [id for id, memory in self.memories.items() if memory]

    def note(self, id, now, *, by_caller=True):
        was, self.memories[id] = self.memories.get(id), now
        if now:
            self.deleted.pop(id, None)
        elif was:
            self.deleted[id] = was, self.clock.now
        for each in self.passes:
            if by_caller and without(was, BOOKKEEPING, USE) != without(now, BOOKKEEPING, USE):
                each.edited.add(id)
            if without(was, USE, {"heat"}) != without(now, USE, {"heat"}):
                each.disturbed.add(id)
            if was and now and any(was[name] != now[name] for name in USE):
                each.used.add(id)

    def change(self, method, id, **params):
        self.call(method, id=id, **params)
        self.note(id, self.get(id))

    @initialize(age=st.sampled_from([400, 100, 0]))
    def fill(self, age):
        for each in TRAITS:
            self.write(JUNK, each, {}, age)
        self.write(SOUND, {}, {}, age)
        # Chance alone seldom applies or corrects the very memory that would have gone.
        for step in (partial(self.apply, session="a"), self.correct):
            self.write(JUNK, {}, {}, age)
            step(2 * (len(self.memories) - 1))
        self.forget(2 * (len(self.memories) - 1))

    @rule(text=texts, first=traits, second=traits, age=st.sampled_from([0, 70, 400]))
    def write(self, text, first, second, age):
        n = len(self.memories) + 100
        fields = PLAIN | first | second
        at = (self.clock.now - timedelta(days=age)).isoformat()
        id = self.call("memory.write", text=text.format(n=n), at=at, **fields)["id"]
        self.words[id] = f"tmp{n}"
        if "priority" in fields and fields["by"] == "person":
            self.prioritised.add(id)
        self.note(id, self.get(id))

    @rule(index=picks, archived=st.booleans())
    def recall(self, index, archived):
        word = pick(self.words.values(), index)
        for hit in self.call("recall", query=word, include_archived=archived, limit=1)["hits"]:
            self.note(hit["id"], self.once_warmed(hit["id"]))

    def once_warmed(self, id):
        """Use is written in batches, and the clock must not move before it is."""
        was = without(self.memories[id], {"heat"})
        eventually(lambda: without(self.get(id), {"heat"}) != was)
        return self.get(id)

    def target(self, index):
        """For an odd index, one that the last pass changed, since an undo has to spare those."""
        recent = [id for each in self.passes[-1:] for id in each.before if self.memories[id]]
        return pick(recent if recent and index % 2 else self.living(), index // 2)

    @rule(
        index=picks,
        edit=st.sampled_from([{"tags": ["kept"]}, {"importance": 4}, {"importance": 1}, {"priority": 70}]),
    )
    def edit(self, index, edit):
        self.change("memory.update", id := self.target(index), **edit)
        if "priority" in edit:
            self.prioritised.add(id)

    @rule(index=picks)
    def correct(self, index):
        id = self.target(index)
        self.change(
            "memory.update", id, text=f"{self.words[id]} v{self.memories[id]['version']} and", by="agent"
        )
        self.corrected_at[id] = self.clock.now

    @rule(index=picks)
    def forget(self, index):
        self.change("memory.forget", self.target(index))

    @rule(index=picks)
    def delete(self, index):
        id = self.target(index)
        about_user = self.memories[id]["about_user"]
        self.change("memory.delete", id)
        assert self.memories[id]["state"] == "archived" if about_user else self.memories[id] is None

    @rule(index=picks, session=st.sampled_from(["a", "b"]))
    def apply(self, index, session):
        id = self.target(index)
        if self.memories[id]["state"] == "active" and not self.memories[id]["hidden"]:
            self.call("knowledge.apply", session=session, ids=[id])
            self.applied[session] = id, self.clock.now

    def restorable(self):
        return [id for id, (_, at) in self.deleted.items() if self.clock.now - at < SNAPSHOT]

    @precondition(restorable)
    @rule(index=picks)
    def restore(self, index):
        id = pick(self.restorable(), index)
        was, _ = self.deleted[id]
        self.change("memory.restore", id)
        assert self.memories[id]["state"] == "active"
        # A restore is a use, and leaves the archive.
        ignored = BOOKKEEPING, USE, LADDER - {"pin"}
        assert without(self.memories[id], *ignored) == without(was, *ignored)
        self.seen["restored"] += 1

    @rule(days=st.sampled_from([1, 29, 31, 100, 364]))
    def wait(self, days):
        self.clock.advance(days=days)

    @rule(days=st.sampled_from([31, 0, 1, 29, 100, 700]), times=st.sampled_from([2, 1]))
    def wait_and_pass(self, days, times):
        for _ in range(times):
            self.clock.advance(days=days)
            self.run_pass(self.requested)

    @rule(days=st.sampled_from([1, 31, 100, 700]))
    def wait_for_the_schedule(self, days):
        self.clock.advance(days=days)
        self.run_pass(self.scheduled)

    def requested(self):
        return self.call("forget.run")

    def scheduled(self):
        """The schedule is looked at every few real minutes, longer than an example lasts, and on a new setting."""

        def finished():
            runs = self.call("run.list", kind="forget", limit=1)["runs"]
            today = [run for run in runs if datetime.fromisoformat(run["started_at"]) == self.clock.now]
            return next((run for run in today if run["state"] != "running"), None)

        self.call("settings.set", values={"recall.limit": self.call("settings.get")["recall.limit"] + 1})
        eventually(lambda: finished() or self.call("status")["problems"])
        if run := finished():
            assert run["scheduled"]
            self.seen["scheduled"] += 1
            return run
        self.check_nothing_moved()
        self.seen["held"] += 1
        return self.requested()

    def run_pass(self, start):
        before = self.check_nothing_moved()
        run = start()
        assert run["state"] == "done"
        after = {
            id: now
            for id, now in self.look().items()
            if without(now, {"heat"}) != without(before[id], {"heat"})
        }
        for id, now in after.items():
            self.check_step(before[id], now)
            self.note(id, now, by_caller=False)
        if after:
            self.passes.append(Pass(run["run"], self.clock.now, {id: before[id] for id in after}, after))
        return after

    def check_step(self, was, now):
        assert was, "a pass revived a memory"
        id, today = was["id"], self.clock.now
        assert not was["about_user"]
        assert not was["confirmed"]
        assert was["kind"] != "fact"
        assert was["pin"] != "base"
        assert id not in self.prioritised
        assert id not in [applied for applied, at in self.applied.values() if today - at < SESSION]
        if now is None:
            assert was["state"] == "archived"
            assert today - datetime.fromisoformat(was["archived_at"]) >= OBSERVATION
            assert was["heat"] <= COLD
            assert was["importance"] < 3
            assert was["quality"] < 60
            assert was["kind"] not in ("knowledge", "episode")
            assert today - self.corrected_at.get(id, today - HISTORY) >= HISTORY
            self.seen["deleted"] += 1
            return
        ignored = BOOKKEEPING, LADDER, {"deliberate"}
        assert without(now, *ignored) == without(was, *ignored)
        if now["state"] != was["state"]:
            assert now["state"] == "archived"
            assert was["importance"] < 4
            if was["kind"] == "episode":
                assert today - datetime.fromisoformat(was["at"]) >= timedelta(days=180)
            else:
                assert was["heat"] <= FROZEN
            self.seen["archived"] += 1
        else:
            assert (was["pin"], now["pin"]) == ("core", None)
            assert was["heat"] <= COLD
            self.seen["unpinned"] += 1

    def undoable(self):
        return [each for each in reversed(self.passes) if self.clock.now - each.at < HISTORY]

    @precondition(undoable)
    @rule(index=st.sampled_from([0, 0, 1, 2]), days=st.sampled_from([0, 1]))
    def undo(self, index, days):
        self.passes.remove(chosen := pick(self.undoable(), index))
        reply = self.call("run.undo", run=chosen.run)
        undone, spared = set(reply["undone"]), set(reply["spared"])
        assert sorted(reply["undone"] + reply["spared"]) == sorted(chosen.before)
        for id, was in chosen.before.items():
            now = self.get(id)
            if id in spared:
                assert id in chosen.disturbed, "it was not edited, and yet was spared"
                assert without(now, {"heat"}) == without(self.memories[id], {"heat"})
                self.seen["spared"] += 1
                continue
            # An edit that was itself reversed leaves nothing to spare.
            current, left = (without(each[id], BOOKKEEPING, USE) for each in (self.memories, chosen.after))
            assert id not in chosen.edited or current == left, "an edit was overwritten"
            assert without(now, BOOKKEEPING, USE) == without(was, BOOKKEEPING, USE)
            if id not in chosen.used:
                assert without(now, BOOKKEEPING) == without(was, BOOKKEEPING)
            elif self.memories[id]:
                assert now["used_at"] == self.memories[id]["used_at"], "use made since was lost"
            self.seen["undeleted" if chosen.after[id] is None else "undone"] += 1
            self.note(id, now, by_caller=False)
        self.clock.advance(days=days)
        assert not undone & set(self.run_pass(self.requested)), "the next pass redid it"

    def check_nothing_moved(self):
        """Outside a pass, only the memory that a step names may change."""
        now = self.look()
        for id, was in self.memories.items():
            assert without(now[id], {"heat"}) == without(was, {"heat"})
        return now

    @invariant()
    def every_deletion_has_its_snapshot(self):
        if ids := self.restorable():
            snapshots = self.call("memory.list_deleted", scope="all", limit=1000)["snapshots"]
            kept = {each["memory"]["id"]: each["memory"] for each in snapshots}
            for id in ids:
                assert without(kept.get(id), BOOKKEEPING) == without(self.deleted[id][0], BOOKKEEPING)


@pytest.mark.timeout(600)
@pytest.mark.slow
def test_nothing_protected_is_lost_and_undo_is_exact(scratch):
    seen = Counter()
    run_state_machine_as_test(
        lambda: Forgetting(scratch, seen),
        settings=settings(max_examples=20, stateful_step_count=30, suppress_health_check=list(HealthCheck)),
    )
    # A daemon that never forgot anything would pass every check above.
    assert set(seen) >= {
        "scheduled",
        "held",
        "unpinned",
        "archived",
        "deleted",
        "restored",
        "undone",
        "undeleted",
        "spared",
    }
