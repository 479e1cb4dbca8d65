"""Stores as the three dsh plugins write them, built from their documented formats."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from memoryd_cli.importers.source import stable_id

# Recent, so that no forgetting pass has anything to do.
_START = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=10)


def ms(hours):
    return int((_START + timedelta(hours=hours)).timestamp() * 1000)


def iso(hours):
    """As memoryd gives it."""
    return f"{_START + timedelta(hours=hours):%Y-%m-%dT%H:%M:%SZ}"


def js(hours):
    return iso(hours).replace("Z", ".000Z")


def entry(id, body, scope="global", kind="knowledge", **more):
    times = {"createdAt": js(1), "updatedAt": js(2), "accessedAt": js(3)}
    plain = {"title": body.split("\n")[0][:80], "tags": [], "level": None, "bucket": None, "archived": False}
    return {"id": id, "kind": kind, "body": body, "scope": scope} | plain | times | more


def _key(entry):
    return f"{entry['scope']}:{entry['kind']}:{entry['id']}"


def agent_json(path, entries, version=1):
    tables = {"entries": {_key(each): each for each in entries}}
    store = {"unit": {"name": "agent_memory", "version": version}, "global": None, "tables": tables}
    path.parent.mkdir(parents=True, exist_ok=True)
    # JSON.stringify escapes only half an emoji.
    path.write_bytes(json.dumps(store, indent=2, ensure_ascii=False).encode(errors="backslashreplace"))
    return path


def agent_sqlite(path, entries):
    layout = "CREATE TABLE u_agent_memory_entries (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT"
    rows = [{"key": _key(each), "value": json.dumps(each)} for each in entries]
    return _database(path, layout, {"u_agent_memory_entries": rows})


_MEMORY = """
CREATE TABLE memories (id TEXT PRIMARY KEY, layer TEXT, kind TEXT, tier INTEGER, topic TEXT, content TEXT,
    importance INTEGER, quality INTEGER, epistemic TEXT, heat REAL, created INTEGER, updated INTEGER,
    last_accessed INTEGER, archived INTEGER DEFAULT 0, low_quality INTEGER DEFAULT 0,
    window_freq INTEGER DEFAULT 0, window_start INTEGER, archived_at INTEGER, session_id TEXT);
CREATE TABLE episodes (id TEXT PRIMARY KEY, session_id TEXT, ts INTEGER, summary TEXT, tools_used TEXT,
    topic TEXT DEFAULT 'general', extracted INTEGER DEFAULT 0, archived INTEGER DEFAULT 0, archived_at INTEGER,
    created INTEGER);
CREATE TABLE failure_memories (id INTEGER PRIMARY KEY AUTOINCREMENT, memory_id TEXT, old_content TEXT,
    new_content TEXT, corrected_at INTEGER);
CREATE TABLE lesson_drafts (id INTEGER PRIMARY KEY AUTOINCREMENT, memory_id TEXT, topic TEXT DEFAULT 'general',
    old_content TEXT, new_content TEXT, lesson TEXT, source TEXT DEFAULT 'replace', status TEXT DEFAULT 'draft',
    draft_count INTEGER DEFAULT 1, drafted_at INTEGER);
CREATE TABLE memory_drafts (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, turn INTEGER, ts INTEGER,
    signal TEXT, source_text TEXT, draft TEXT, reason TEXT, status TEXT DEFAULT 'pending', created INTEGER);
CREATE TABLE forget_deleted (id INTEGER PRIMARY KEY AUTOINCREMENT, ts INTEGER, memory_id TEXT, content TEXT,
    topic TEXT, importance INTEGER, quality INTEGER, heat REAL, reason TEXT);
CREATE TABLE forget_deleted_episodes (id INTEGER PRIMARY KEY AUTOINCREMENT, ts INTEGER, episode_id TEXT,
    session_id TEXT, summary TEXT, topic TEXT, tools_used TEXT, reason TEXT);
CREATE TABLE forget_runs (id INTEGER PRIMARY KEY AUTOINCREMENT, ts INTEGER, candidate_sha TEXT, decisions TEXT,
    applied INTEGER DEFAULT 0, status TEXT);
CREATE TABLE l2_refined (topic TEXT PRIMARY KEY, refined_at INTEGER);
CREATE VIRTUAL TABLE mem_fts USING fts5(content, topic);
CREATE VIRTUAL TABLE ep_fts USING fts5(summary, topic);
"""


def memory_row(id, content, **more):
    plain = {"layer": "memory", "kind": "general", "tier": 1, "topic": "general", "importance": 3}
    scores = {"quality": 100, "epistemic": "observed", "heat": 0.5, "window_start": 0}
    times = {"created": ms(1), "updated": ms(2), "last_accessed": ms(3)}
    return {"id": id, "content": content} | plain | scores | times | more


def memory_db(path, **tables):
    return _database(path, _MEMORY, tables)


_VAULT = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
CREATE TABLE groups (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE, scope TEXT NOT NULL,
    description TEXT DEFAULT '', tags TEXT DEFAULT '[]', session_id TEXT, auto_summary INTEGER DEFAULT 0,
    created_at INTEGER, updated_at INTEGER) STRICT;
CREATE TABLE entries (id TEXT PRIMARY KEY, group_id TEXT NOT NULL, scope TEXT NOT NULL,
    assigned TEXT DEFAULT 'group', title TEXT DEFAULT '', content TEXT NOT NULL, kind TEXT DEFAULT 'note',
    source TEXT DEFAULT 'manual', session_id TEXT, tags TEXT DEFAULT '[]', created_at INTEGER,
    updated_at INTEGER) STRICT;
CREATE TABLE applications (session_id TEXT, group_id TEXT, created_at INTEGER,
    PRIMARY KEY (session_id, group_id)) STRICT;
CREATE TABLE sessions (session_id TEXT PRIMARY KEY, group_id TEXT, last_seq INTEGER DEFAULT 0,
    summarized_seq INTEGER DEFAULT 0, updated_at INTEGER) STRICT;
CREATE TABLE transcript (session_id TEXT, seq INTEGER, role TEXT, text TEXT, time INTEGER, summary_id TEXT,
    PRIMARY KEY (session_id, seq)) STRICT;
CREATE TABLE summaries (id TEXT PRIMARY KEY, group_id TEXT, entry_id TEXT, session_id TEXT, from_seq INTEGER,
    to_seq INTEGER, message_count INTEGER, mode TEXT, model TEXT DEFAULT '', created_at INTEGER) STRICT;
"""
_UPGRADES = {
    2: "ALTER TABLE entries ADD hidden INTEGER DEFAULT 0;"
    "ALTER TABLE sessions ADD apply_explicit INTEGER DEFAULT 0;",
    3: "ALTER TABLE entries ADD priority INTEGER DEFAULT 0; ALTER TABLE groups ADD priority INTEGER DEFAULT 0;"
    "CREATE TABLE entry_applications (session_id TEXT, entry_id TEXT, created_at INTEGER,"
    " PRIMARY KEY (session_id, entry_id)) STRICT;",
    4: "ALTER TABLE entries ADD base INTEGER DEFAULT 0;",
    6: "ALTER TABLE groups ADD parent_id TEXT;",
}


def group_row(id, name, scope="knowledge", **more):
    return {"id": id, "name": name, "scope": scope, "created_at": ms(0), "updated_at": ms(0)} | more


def vault_row(id, content, group="grp_k", **more):
    plain = {"scope": "knowledge", "tags": '["人工输入"]', "created_at": ms(1), "updated_at": ms(2)}
    return {"id": id, "group_id": group, "content": content} | plain | more


def vault_db(path, schema=6, groups=(), meta=None, **tables):
    layout = _VAULT + "".join(sql for since, sql in _UPGRADES.items() if since <= schema)
    stated = {"default_knowledge_group": "grp_k", "default_conversation_group": "grp_c"} | (meta or {})
    stated |= {"schema_version": str(schema)} if schema > 1 else {}
    seeded = [group_row("grp_c", "对话记忆", "conversation", auto_summary=1), group_row("grp_k", "知识库")]
    tables |= {"meta": [{"key": k, "value": v} for k, v in stated.items()], "groups": [*seeded, *groups]}
    return _database(path, layout, tables)


def insert(db, table, row):
    db.execute(
        f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )


def _database(path, layout, tables):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {layout}")
        for table, rows in tables.items():
            for row in rows:
                insert(db, table, row)
    return path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def exported(client, sort):
    records, cursor = [], None
    while True:
        page = client.call("export.read", cursor=cursor)
        records += [record for record in page["records"] if record["type"] == sort]
        if not (cursor := page["cursor"]):
            return records


def check(client, id, **expected):
    """`id` is the parts of a memory's stable id."""
    memory = client.call("memory.get", id=stable_id(*id))
    found = {name: memory[name] for name in expected}
    assert found == expected, found
    return memory


def import_with_care(memoryd, client, path):
    """A dry run changes nothing, nor does a repeat, nor is the source touched. Gives the run and its report."""
    before = files(path.parent)
    [dry] = memoryd.json("import", path, "--dry-run")["sources"]
    assert exported(client, "memory") == []
    done = memoryd.json("import", path)
    assert done["sources"][0]["counts"] == dry["counts"]
    memories = exported(client, "memory")
    [again] = memoryd.json("import", path)["sources"]
    assert {outcome for counts in again["counts"].values() for outcome in counts} == {"skipped"}
    assert exported(client, "memory") == memories
    assert files(path.parent) == before
    return done["run"], done["sources"][0]


def undo(memoryd, client, run):
    memoryd("undo", run)
    counts = client.call("status")["counts"]
    assert [counts[each] for each in ("memories", "episodes", "messages", "drafts")] == [0, 0, 0, 0]
