"""How long a pass over a large store takes, and what it does to recall meanwhile."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from benchmarks import corpus
from benchmarks.measure import header, percentile, row, timed
from benchmarks.stores import IDLE_DAYS, daemon_with
from memoryd_client import Client
from support.daemon import eventually

MEMORIES = 100_000
QUESTIONS = 300
# Percent of the store that is due, and the kinds that make it up.
SHARES = {10: ["note"], 50: ["note", "decision"]}
NEVER = {f"forget.days.{kind}": 36_500 for kind in ("note", "decision", "lesson")}


def main():
    header(
        "Due", "Pass", "p50 at rest", "p50 during", "p99 at rest", "p99 during", "Ratio", "Recalls", "Load"
    )
    for share, kinds in SHARES.items():
        with daemon_with(MEMORIES) as daemon:
            seconds, rest, during = measure(daemon, share, kinds)
        times = [percentile(samples, rank) for rank in (50, 99) for samples in (rest, during)]
        row(
            f"{share}%",
            f"{seconds:.1f} s",
            *(f"{each * 1000:.0f} ms" for each in times),
            f"{times[3] / times[2]:.1f}×",
            len(during),
            f"{os.getloadavg()[0]:.1f}",
        )


def measure(daemon, share, kinds):
    call = daemon.client.call
    questions = corpus.questions(QUESTIONS)

    def recall(question):
        # Untouched, or the hits would be warmed and no longer due.
        return timed(call, "recall", query=question, limit=10, touch=False)[0]

    # The day's scheduled pass goes by with nothing due, so that it cannot take the measured one's work.
    call("settings.set", values=NEVER | {"forget.enabled": True})
    call("forget.run", wait=60)
    eventually(lambda: all(run["state"] != "running" for run in call("run.list")["runs"]))
    call("settings.set", values={f"forget.days.{kind}": IDLE_DAYS / 2 for kind in kinds})

    for question in questions[:20]:
        recall(question)
    rest = [recall(question) for question in questions]
    assert call("status")["counts"]["memories"] == MEMORIES

    with ThreadPoolExecutor() as pool, Client(daemon.home.root, timeout=660) as patient:
        running = pool.submit(timed, patient.call, "forget.run", wait=600)
        during = []
        for question in cycle(questions):
            during.append(recall(question))
            if running.done():
                break
    seconds, run = running.result()
    assert run["state"] == "done", run
    archived = MEMORIES - call("status")["counts"]["memories"]
    assert round(100 * archived / MEMORIES) == share, run
    return seconds, rest, during
