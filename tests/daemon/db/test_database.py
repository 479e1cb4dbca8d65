import sqlite3
from contextlib import closing

import apsw
import pytest

from memoryd.storage.db import database
from support.talk import found, record


def test_a_failed_migration_changes_nothing(tmp_path):
    scripts = database.migrations()
    with closing(database.open_writer(tmp_path / "memory.db")) as db:
        with pytest.raises(apsw.SQLError):
            database.migrate(db, [*scripts, "CREATE TABLE half (x); SELECT missing FROM half"])
        assert db.pragma("user_version") == len(scripts)
        database.migrate(db, [*scripts, "CREATE TABLE half (x)"])
        assert db.pragma("user_version") == len(scripts) + 1
        assert (db.pragma("journal_mode"), db.pragma("synchronous")) == ("wal", 2)


def test_an_operation_that_fails_leaves_nothing(store):
    def set_and_fail(tx):
        tx.set_meta("colour", "red")
        tx.run("SELECT missing FROM meta")

    store.commit(lambda tx: tx.set_meta("colour", "blue"))
    with pytest.raises(apsw.SQLError):
        store.commit(set_and_fail)
    assert store.read(lambda tx: tx.meta("colour")) == "blue"


def test_the_index_is_rebuilt_from_the_rows_when_its_version_changes(daemon, client):
    client.update(client.write("first words", cwd="/p").id, text="发版前先跑 ruff")
    client.forget(client.write("old ruff advice", cwd="/p").id)
    record(client, "s", 1, "ruff is failing", cwd="/p")

    def terms():
        with closing(sqlite3.connect(daemon.home.database)) as db:
            query = "SELECT term, owner, source, archived, holders FROM index_terms JOIN index_shelves ON shelf = n"
            return sorted(db.execute(query))

    kept_up, hits = terms(), found(client, "ruff", cwd="/p", touch=False)
    daemon.stop()
    with closing(sqlite3.connect(daemon.home.database)) as db, db:
        db.execute("UPDATE meta SET value = 'older' WHERE key = 'index_version'")
        db.execute("DELETE FROM index_terms")
    daemon.start()
    assert found(client, "ruff", cwd="/p") == hits
    assert terms() == kept_up
