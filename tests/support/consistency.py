"""Whether all that a store derives from its rows still agrees with them."""

from collections import Counter
from contextlib import closing

import apsw

from support.daemon import eventually
from support.soak import sized

PATIENCE = sized(60, 600)
_LIVE = "state = 'active' AND NOT hidden"
# What triggers keep, and the same from the rows.
COUNTS = {
    "SELECT owner, group_n, about_user, episodes, memories FROM group_counts WHERE memories": (
        f"SELECT owner, group_n, about_user, kind = 'episode', count(*) FROM memories WHERE {_LIVE} GROUP BY 1, 2, 3, 4"
    ),
    "SELECT owner, tag, memories FROM tag_counts": (
        "SELECT owner, value, count(*)"
        " FROM memories, json_each(json_insert(tags, '$[#]', 'origin:' || (origin ->> 'by')))"
        f" WHERE {_LIVE} GROUP BY 1, 2"
    ),
}


def opened(home):
    return closing(apsw.Connection(str(home.database), flags=apsw.SQLITE_OPEN_READONLY))


def drafts_are_captured(db):
    behind = "SELECT max(n) - (SELECT value FROM meta WHERE key = 'cursor.draft-capture') FROM events"
    return not db.execute(behind).get


def check_file(db):
    assert db.execute("PRAGMA integrity_check").get == "ok"
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []
    for kept, counted in COUNTS.items():
        assert sorted(db.execute(kept)) == sorted(db.execute(counted)) != []


def index_of(daemon):
    """With each shelf by its name, since a rebuild numbers them anew."""
    with opened(daemon.home) as db:
        db.execute("CREATE VIRTUAL TABLE temp.postings USING fts5vocab (main, index_postings, instance)")
        shelves = {
            str(n): tuple(name)
            for n, *name in db.execute(
                "SELECT n, owner, project, source, archived, hidden FROM index_shelves"
            )
        }

        def named(sql):
            return Counter((shelves[str(shelf)], *rest) for shelf, *rest in db.execute(sql))

        return {
            "shelves": named("SELECT n, documents, length FROM index_shelves WHERE documents OR length"),
            "documents": named(
                "SELECT shelf, n, terms, at, thread, role, speaker, asks FROM index_documents"
            ),
            "terms": named("SELECT shelf, term, holders FROM index_terms"),
            "postings": named("SELECT CAST(term AS INTEGER), ltrim(term, '0123456789'), doc FROM postings"),
        }


def check_index(daemon):
    kept = index_of(daemon)
    daemon.client.call("index.rebuild")
    eventually(lambda: not daemon.client.call("index.status")["waiting"], PATIENCE)
    for part, rebuilt in index_of(daemon).items():
        differing = (kept[part] - rebuilt) + (rebuilt - kept[part])
        assert rebuilt
        assert list(differing)[:5] == [], part
    return {part: len(rows) for part, rows in kept.items()}
