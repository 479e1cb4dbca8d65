"""Under a long, mixed load the daemon's memory, threads and descriptors stay flat."""

import os
import sys
import time
from collections import Counter, deque
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

import pytest

from support import load
from support.daemon import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

MIX = {
    "write": 10,
    "write_many": 1,
    "correct": 2,
    "publish": 10,
    "record": 2,
    "recall": 20,
    "prompt": 20,
    "tool": 10,
    "reconnect": 10,
    "refusal": 5,
    "hook": 0.5,
    "summarise": 0.5,
    "refine": 0.1,
    "forget": 0.1,
}
# It goes on until both are reached.
SECONDS, REQUESTS = 1800, 10_000
PAUSE = 0.2
# Over the second half, and from one tenth to the next.
MOST_GROWTH_KIB, MOST_USUAL_RISE_KIB = 1536, 256


class Sample(NamedTuple):
    requests: int
    resident_kib: int
    # Without the pages of mapped files, which the system drops and reads again at will.
    own_kib: int
    threads: int
    descriptors: int
    cpu_seconds: float


def sample(pid, agents):
    process = Path(f"/proc/{pid}")
    status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    return Sample(
        sum(agent.requests.copy().total() for agent in agents),
        int(status["VmRSS"].split()[0]),
        sum(int(status[name].split()[0]) for name in ("RssAnon", "VmSwap")),
        int(status["Threads"]),
        len(os.listdir(process / "fd")),
        sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
    )


def watch_a_tenth(pid, agents, check):
    """The medians, since any one sample may fall within a burst."""
    samples, end = [sample(pid, agents)], time.monotonic() + SECONDS / 10
    while time.monotonic() < end or samples[-1].requests - samples[0].requests < REQUESTS / 10:
        # Out of step with the daemon's trimming, or a whole tenth would be sampled just before a trim or just after.
        time.sleep(0.7)
        check()
        samples.append(sample(pid, agents))
    medians = Sample(*map(median, zip(*samples, strict=True)))
    print(medians, flush=True)
    return medians


def fill_caches(client, cwd):
    """SQLite's pages and the analysed words are bounded, but this load alone would take hours to fill them."""
    for batch in range(10):
        texts = (" ".join(f"part-{batch}-{n}-{word}" for word in range(12)) for n in range(1_000))
        client.write_many([{"text": text, "kind": "fact"} for text in texts], cwd=cwd)


def test_memory_threads_and_descriptors_stay_flat(daemon, endpoint, folder):
    fill_caches(daemon.client, folder("project-0"))
    endpoint.default = load.Model()
    endpoint.requests = endpoint.authorizations = deque(maxlen=1)
    daemon.client.set_settings(endpoint.settings() | load.SETTINGS | {"refine.after_seconds": 10})
    agents = [load.Agent(number, daemon.home, folder(f"project-{number % 2}"), MIX) for number in range(4)]
    with load.working(agents, PAUSE) as check:
        # The first call to a model imports the HTTP client.
        eventually(lambda: check() or endpoint.requests)
        tenths = [watch_a_tenth(daemon.process.pid, agents, check) for _ in range(10)]
    work, status = load.background_work(daemon.client), daemon.client.status()
    print(f"requests: {dict(sum((agent.requests for agent in agents), Counter()))}")
    print(*(f"{kind} runs: {dict(counts)}" for kind, counts in work.items()), sep="\n")
    print(f"{status.counts}, in {daemon.home.database.stat().st_size / 2**20:.0f} MiB")
    assert load.all_kinds_worked(work)
    assert not any(actor.restarts for actor in status.actors.values())
    assert not any(agent.retries for agent in agents)

    # The first half fills the caches and the pool of threads.
    warm, end = tenths[4], tenths[-1]
    assert end.descriptors - warm.descriptors <= 6
    assert end.threads - warm.threads <= 6
    assert end.own_kib - warm.own_kib <= MOST_GROWTH_KIB
    assert median(b.own_kib - a.own_kib for a, b in pairwise(tenths[4:])) <= MOST_USUAL_RISE_KIB
