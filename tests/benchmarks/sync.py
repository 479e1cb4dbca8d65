"""What a sync costs: the first, one with nothing to do, and one changed memory. `SYNC_MEMORIES` sets the size."""

import os
import subprocess
import time
from contextlib import closing
from itertools import cycle, islice

from benchmarks import corpus
from benchmarks.measure import header, percentile, resident, row, timed
from benchmarks.stores import daemon_with
from support.machines import Machine

COUNT = int(os.environ.get("SYNC_MEMORIES", 100_000))
QUERIES = [text[:40] for text in islice(corpus.texts(seed=3), 200)]


def main():
    with daemon_with(COUNT) as first, closing(Machine(first.home.root.with_name("second"))) as second:
        remote, fetched = (first.home.root.with_name(name) for name in ("remote.git", "fetched"))
        subprocess.run(["git", "init", "--quiet", "--bare", remote], check=True)
        # Each push stays a pack, whose size is what was sent.
        subprocess.run(["git", "-C", remote, "config", "receive.unpackLimit", "1"], check=True)
        first.client.set_settings({"backup.daily": False})
        quiet = percentile([timed(recall, first, query)[0] for query in QUERIES * 2], 99)
        key = first.client.call("sync.add", target=str(remote))["key"]
        header(f"{COUNT:,} memories, encrypted, through git", "Measured")
        seconds, during = timed(recall_while_syncing, first)
        row("First sync, sending", f"{seconds:.0f} s; recall's p99 {during / quiet:.1f}× that at rest")
        whole = size(remote)
        row("Nothing to do, git included", f"{min(timed(sync, first)[0] for _ in range(3)):.2f} s")
        id = first.client.call("recall", limit=1)["hits"][0]["id"]
        first.client.call("memory.update", id=id, text="Changed for the benchmark")
        sync(first)
        row("One changed memory, pushed", f"{(size(remote) - whole) / whole:.2%} of {whole / 1e6:.1f} MB")
        row("The sender's peak", f"{resident(first.process.pid, 'VmHWM'):.0f} MB")

        second.start(GIT_TRACE_PACKFILE=str(fetched))
        second.client.set_settings({"backup.daily": False, "forget.enabled": False})
        second.call("sync.add", target=str(remote), key=key)
        seconds, during = timed(recall_while_syncing, second)
        assert second.client.status().counts.memories == first.client.status().counts.memories
        after = percentile([timed(recall, second, query)[0] for query in QUERIES * 2], 99)
        row(
            "First sync, receiving",
            f"{seconds:.0f} s; recall's p99 {during / after:.1f}× that at rest afterwards",
        )
        row("The receiver's peak", f"{resident(second.process.pid, 'VmHWM'):.0f} MB")
        for each in (first, second):
            sync(each)
        first.client.call("memory.update", id=id, text="Changed again")
        sync(first)
        before = fetched.stat().st_size
        assert sync(second)["counts"]["changed"] == 1
        row("One changed memory, fetched", f"{(fetched.stat().st_size - before) / whole:.2%}")


def sync(daemon):
    status = daemon.client.call("sync.run", wait=3_600)
    assert not status["problem"], status["problem"]
    return status


def recall(daemon, query):
    return daemon.client.call("recall", query=query, touch=False)


def recall_while_syncing(daemon):
    """The 99th percentile."""
    samples, queries = [], cycle(QUERIES)
    daemon.client.call("sync.run", wait=0)
    while (status := daemon.client.call("sync.status"))["progress"]:
        for query in islice(queries, 10):
            samples.append(timed(recall, daemon, query)[0])
            time.sleep(0.05)
    assert not status["problem"], status["problem"]
    return percentile(samples, 99)


def size(remote):
    return sum(path.stat().st_size for path in remote.glob("objects/pack/*.pack"))
