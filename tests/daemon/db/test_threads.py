import threading
from functools import partial
from types import SimpleNamespace

import apsw
import trio

from memoryd.actors.store.threads import open_threads
from memoryd.messages.control import Config
from memoryd_protocol.local.home import Home
from memoryd_protocol.settings import Settings
from support.in_process import Clock


def threads_of_a_new_store():
    home = Home()
    home.create()
    return open_threads(SimpleNamespace(home=home, config=Config(settings=Settings()), now=Clock()))


async def test_long_work_never_overtakes_a_ping():
    async with threads_of_a_new_store() as threads:
        # Trio picks at random among the tasks that are ready.
        for _ in range(20):
            answered = threading.Event()
            async with trio.open_nursery() as nursery:
                waited = []
                nursery.start_soon(threads.maintain, partial(work_until, answered, waited))
                await threads.ping()
                answered.set()
            assert waited == [True]


def work_until(event, waited, db):
    waited.append(event.wait(10))


async def test_after_a_burst_only_the_reader_that_is_used_next_keeps_its_pages():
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

    async with threads_of_a_new_store() as threads:
        await threads.maintain(fill)
        async with trio.open_nursery() as nursery:
            for _ in range(3):
                nursery.start_soon(threads.read, scan)
        assert list(filter(holds_pages, readers)) == [await threads.read(lambda tx: tx.db)]
