import threading
from types import SimpleNamespace

import apsw
import trio

from memoryd.actors.store.threads import open_threads
from memoryd.messages.control import Config
from memoryd_protocol.home import Home
from memoryd_protocol.settings import Settings
from support.in_process import Clock


async def test_after_a_burst_only_the_reader_that_is_used_next_keeps_its_pages():
    home = Home()
    home.create()
    all_reading, readers = threading.Barrier(3, timeout=30), []

    def scan(tx):
        all_reading.wait()
        tx.db.execute("SELECT sum(length(text)) FROM pages").fetchall()
        readers.append(tx.db)

    def fill(db):
        db.execute("CREATE TABLE pages (text)")
        db.executemany("INSERT INTO pages VALUES (?)", [("x" * 100_000,)] * 10)

    def holds_pages(db):
        return db.status(apsw.SQLITE_DBSTATUS_CACHE_USED)[0] > 500_000

    async with open_threads(
        SimpleNamespace(home=home, config=Config(settings=Settings()), now=Clock())
    ) as threads:
        await threads.maintain(fill)
        async with trio.open_nursery() as nursery:
            for _ in range(3):
                nursery.start_soon(threads.read, scan)
        assert list(filter(holds_pages, readers)) == [await threads.read(lambda tx: tx.db)]
