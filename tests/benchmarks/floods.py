"""What a well-behaved client sees while another floods the daemon, beside the same daemon at rest."""

import contextlib
import itertools
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

from benchmarks import corpus
from benchmarks.measure import header, percentile, resident, row, timed
from benchmarks.stores import daemon_with
from memoryd.actors.gateway.shares import REQUESTS
from memoryd_client import Client
from memoryd_protocol import codec, framing
from memoryd_protocol.local import spool
from support.wire import Wire, framed, request

SECONDS = 8


def turn(session, texts):
    return {"session": session, "seq": 1, "messages": [{"role": "user", "text": text} for text in texts]}


def prose(texts, chars):
    return " ".join(itertools.islice(texts, chars // 50))[:chars]


def keep_sending(path, role, message):
    end = time.monotonic() + SECONDS
    with Wire(path, role) as wire, contextlib.suppress(OSError):
        for n in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
            wire.socket.sendall(message(n))


def rest(home):
    time.sleep(SECONDS)


def searches(home):
    asked = framed(request("recall", {"query": corpus.questions(1)[0]}))
    keep_sending(home.rpc_socket, framing.REQ, lambda _: asked)


def garbage(home):
    keep_sending(home.rpc_socket, framing.REQ, lambda _: framed(b"\xff" * 100))


def events(home):
    keep_sending(
        home.events_socket,
        framing.PUB,
        lambda n: framing.frame(codec.encode_topic("turn.end", turn(f"s{n}", ["Hello"]))),
    )


def large_changes(home):
    def record(n):
        texts = corpus.texts(seed=n)
        with Client(home.root, timeout=300) as client:
            client.record_turns([turn(f"s{n}", [prose(texts, 50_000) for _ in range(5)])])

    with ThreadPoolExecutor(REQUESTS.at_once) as pool:
        list(pool.map(record, range(REQUESTS.at_once)))


def largest_change(home):
    texts = corpus.texts()
    with Client(home.root, timeout=300) as client:
        client.record_turns([turn("s", [prose(texts, 50_000) for _ in range(80)])])


def huge_file(home):
    spool.put(home, codec.encode_topic("turn.end", turn("s", ['filler 填充 "😀"\n' * 2_750_000])))
    while spool.waiting(home):
        time.sleep(0.1)


FLOODS = {
    "At rest": rest,
    "Searches, with the replies unread": searches,
    "Garbage": garbage,
    "Events on the socket": events,
    f"{REQUESTS.at_once} turns of 250,000 characters at once": large_changes,
    "One turn of 4,000,000 characters": largest_change,
    "A spool file of 63 MiB": huge_file,
}


def main():
    header("Meanwhile", "Lasts", "Recall, p50 and worst", "Write, p50 and worst", "Peak memory")
    at_rest = None
    for name, flood in FLOODS.items():
        with daemon_with(10_000) as daemon:
            seconds, (*samples, peak) = timed(beside, flood, daemon)
        at_rest = at_rest or [percentile(each, 50) for each in samples]
        cells = (
            f"{percentile(each, 50) / usual:.1f}× ({percentile(each, 50) * 1000:.0f} ms); {max(each):.2f} s"
            for each, usual in zip(samples, at_rest, strict=True)
        )
        row(name, f"{seconds:.0f} s", *cells, f"{peak:.0f} MB")


def beside(flood, daemon):
    recalls, writes, peak = [], [], 0
    asked = zip(itertools.cycle(corpus.questions(100)), corpus.texts(seed="polite"))
    with ProcessPoolExecutor(1) as pool, Client(daemon.home.root, timeout=300) as client:
        flooding = pool.submit(flood, daemon.home)
        while not flooding.done():
            question, text = next(asked)
            recalls.append(timed(client.recall, question, touch=False)[0])
            writes.append(timed(client.write, text)[0])
            # Without the pages of mapped files, which the system takes back at will.
            peak = max(peak, resident(daemon.process.pid, "RssAnon"))
        flooding.result()
    return recalls, writes, peak
