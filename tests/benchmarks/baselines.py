"""The plainest programs that do a part of the daemon's job."""

import multiprocessing
import tempfile
from pathlib import Path

import apsw
import pynng
import trio

from benchmarks.measure import percentile, timed
from memoryd.rules.text import analysis

TABLE = (
    "CREATE VIRTUAL TABLE plain USING fts5"
    f""" (terms, content = '', tokenize = "ascii tokenchars '{analysis.SYMBOLS}'")"""
)


class PlainSearch:
    """In-process FTS5 on the same terms, all OR-ed and ordered by `bm25()`."""

    def __init__(self, home, texts):
        self.texts = texts
        self._db = apsw.Connection(str(Path(home).with_name("plain.db")))
        self._db.execute(TABLE)
        with self._db:
            rows = ((n, " ".join(analysis.terms(text))) for n, text in enumerate(texts))
            self._db.executemany("INSERT INTO plain (rowid, terms) VALUES (?, ?)", rows)
            self._db.execute("INSERT INTO plain (plain) VALUES ('optimize')")

    def search(self, question):
        match = " OR ".join(f'"{term}"' for term in set(analysis.terms(question)))
        sql = "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY bm25(plain) LIMIT 10"
        return [self.texts[n] for (n,) in self._db.execute(sql, (match,))]


def inserts_a_second(home, texts):
    """One durable FTS5 insert to a commit, on the daemon's disk."""
    db = apsw.Connection(str(Path(home).with_name("inserts.db")))
    db.execute(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; {TABLE}").fetchall()
    rows = ((" ".join(analysis.terms(text)),) for text in texts)
    return len(texts) / timed(db.executemany, "INSERT INTO plain (terms) VALUES (?)", rows)[0]


def echo_seconds():
    """The median round trip to a bare pynng echo on trio, in another process."""
    with tempfile.TemporaryDirectory(prefix="md-") as folder:
        address = f"ipc://{folder}/echo.sock"
        server = multiprocessing.get_context("spawn").Process(target=trio.run, args=(_echo, address))
        server.start()
        try:
            with pynng.Req0(recv_timeout=30_000) as socket:
                socket.dial(address, block=False)
                trips = [timed(lambda: (socket.send(b"x" * 100), socket.recv()))[0] for _ in range(2_000)]
        finally:
            server.kill()
    return percentile(trips, 50)


async def _echo(address):
    with pynng.Rep0(listen=address) as socket:
        while True:
            await socket.asend(await socket.arecv())
