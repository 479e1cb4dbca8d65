-- Project to the default scope there, or to 'none'. It comes before `scope`, which was set in no project.
ALTER TABLE groups ADD COLUMN scopes TEXT NOT NULL DEFAULT '{}';

-- What was put away on purpose, and must not be quoted from elsewhere.
CREATE INDEX memories_withdrawn ON memories (owner, updated_at) WHERE (hidden OR archive_reason = 'forgotten');
CREATE INDEX snapshots_by_owner ON snapshots (owner, at);
ALTER TABLE drafts ADD COLUMN discarded_at REAL;

-- Rows of other tables that were taken out and can be brought back. No search, summary or prompt reads here.
CREATE TABLE removed (
    n INTEGER PRIMARY KEY,
    -- The table that it came from.
    source TEXT NOT NULL,
    -- The id of the message that was forgotten, or of the undo that took it.
    cause TEXT NOT NULL,
    at REAL NOT NULL,
    project TEXT,
    session TEXT,
    row TEXT NOT NULL,
    -- So that a condition which picks messages or drafts picks them here too.
    id TEXT AS (row ->> 'id'),
    seq INTEGER AS (coalesce(row ->> 'seq', row ->> 'turn')),
    event INTEGER AS (row ->> 'event'),
    memory TEXT AS (row ->> 'memory'),
    about TEXT AS (row ->> 'about'),
    text TEXT AS (row ->> 'text')
) STRICT;
CREATE INDEX removed_by_cause ON removed (cause, source);
CREATE INDEX removed_by_id ON removed (id);
CREATE INDEX removed_by_turn ON removed (session, seq);

-- A memory or a draft that a later one has outdated, for those who see `owner`. A reversed verdict stays, so that
-- it is not reached again.
CREATE TABLE verdicts (
    n INTEGER PRIMARY KEY,
    older TEXT NOT NULL,
    newer TEXT NOT NULL,
    ground TEXT NOT NULL,
    project TEXT REFERENCES projects ON DELETE CASCADE,
    session TEXT,
    owner TEXT NOT NULL AS (coalesce('session:' || session, 'project:' || project, 'global')),
    at REAL NOT NULL,
    reversed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (older, newer)
) STRICT;
CREATE INDEX verdicts_by_newer ON verdicts (newer);
CREATE INDEX verdicts_by_owner ON verdicts (owner, at);
-- The last rows that were stored under the older rules for secrets. `doctor` reads no further.
INSERT INTO meta VALUES
    ('unmasked.memories', (SELECT coalesce(max(rowid), 0) FROM memories)),
    ('unmasked.revisions', (SELECT coalesce(max(rowid), 0) FROM revisions)),
    ('unmasked.events', (SELECT coalesce(max(rowid), 0) FROM events)),
    ('unmasked.drafts', (SELECT coalesce(max(rowid), 0) FROM drafts)),
    ('unmasked.runs', (SELECT coalesce(max(rowid), 0) FROM runs)),
    ('unmasked.decisions', (SELECT coalesce(max(rowid), 0) FROM decisions));

ALTER TABLE events ADD COLUMN branch TEXT;
-- The `seq` of the turn that this one goes on with. Its messages belong to that turn.
ALTER TABLE events ADD COLUMN continues INTEGER;
CREATE INDEX events_by_branch ON events (project, branch, at) WHERE branch IS NOT NULL;

ALTER TABLE memories ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
CREATE INDEX memories_on_files ON memories (owner, files) WHERE files != '[]';

ALTER TABLE drafts ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE drafts ADD COLUMN branch TEXT;
ALTER TABLE drafts ADD COLUMN about_user INTEGER NOT NULL DEFAULT 0;
CREATE INDEX drafts_on_files ON drafts (project, files) WHERE files != '[]' AND state = 'pending';
CREATE INDEX drafts_by_turn ON drafts (session, turn);
CREATE INDEX drafts_by_signal ON drafts (project, signal, at) WHERE state = 'pending';
CREATE INDEX drafts_about_user ON drafts (at) WHERE about_user AND state = 'pending';

-- Derived, like the index. A term that is not the draft's `own` is of the talk around it.
CREATE TABLE draft_terms (
    project TEXT NOT NULL,
    term TEXT NOT NULL,
    draft INTEGER NOT NULL REFERENCES drafts ON DELETE CASCADE,
    own INTEGER NOT NULL,
    PRIMARY KEY (project, term, draft)
) STRICT, WITHOUT ROWID;
CREATE INDEX draft_terms_by_draft ON draft_terms (draft);
-- Drafts that are yet to be indexed and judged. Entering it drops their terms.
CREATE TABLE draft_backlog (draft INTEGER PRIMARY KEY REFERENCES drafts ON DELETE CASCADE) STRICT;
CREATE TRIGGER draft_queued AFTER INSERT ON draft_backlog BEGIN
    DELETE FROM draft_terms WHERE draft = new.draft;
END;
CREATE TRIGGER draft_added AFTER INSERT ON drafts BEGIN
    INSERT OR IGNORE INTO draft_backlog VALUES (new.n);
END;
CREATE TRIGGER draft_changed AFTER UPDATE OF text, project ON drafts BEGIN
    INSERT OR IGNORE INTO draft_backlog VALUES (new.n);
END;
CREATE TRIGGER talk_removed AFTER DELETE ON messages BEGIN
    INSERT OR IGNORE INTO draft_backlog
    SELECT n FROM drafts WHERE session = old.session AND turn >= old.seq ORDER BY turn LIMIT 40;
END;
CREATE TRIGGER talk_changed AFTER UPDATE OF text ON messages BEGIN
    INSERT OR IGNORE INTO draft_backlog
    SELECT n FROM drafts WHERE session = old.session AND turn >= old.seq ORDER BY turn LIMIT 40;
END;

-- The hash of a followed file's line and its place, and the memory that it went into, which may be long gone.
CREATE TABLE followed_lines (line TEXT NOT NULL, memory TEXT NOT NULL, PRIMARY KEY (line, memory)) STRICT, WITHOUT ROWID;
CREATE INDEX followed_lines_by_memory ON followed_lines (memory);

-- The stored conversations are read again, since the rules now find more in them.
INSERT INTO draft_backlog SELECT n FROM drafts;
UPDATE meta SET value = 0 WHERE key = 'cursor.draft-capture';
INSERT INTO meta SELECT 'cursor.judging', coalesce(max(n), 0) FROM revisions;

-- Of a draft from another machine, in place of the talk around it: that talk's hashed terms, and the step that failed.
ALTER TABLE drafts ADD COLUMN topic TEXT;
ALTER TABLE drafts ADD COLUMN failure TEXT;
-- Such a draft stands in for its message, under its own id, in an event of this topic.
CREATE INDEX events_quoted ON events (n) WHERE topic = 'quote';
CREATE TRIGGER quote_removed AFTER DELETE ON drafts WHEN old.topic NOT NULL BEGIN
    INSERT OR IGNORE INTO index_backlog SELECT 2 * n + 1 FROM messages WHERE id = old.id;
    DELETE FROM messages WHERE id = old.id;
END;

-- Which version of each item this store holds. It has no words, and is empty until the first sync.
CREATE TABLE sync_ledger (
    sort TEXT NOT NULL,
    key TEXT NOT NULL,
    -- Its rows were written since `digests` were taken.
    dirty INTEGER NOT NULL DEFAULT 1,
    shard TEXT,
    project TEXT,
    session TEXT,
    clocks TEXT NOT NULL DEFAULT '{}',
    digests TEXT NOT NULL DEFAULT '{}',
    gone TEXT,
    -- The fingerprint of a text that was written on another machine, which does the background work on it.
    arrived INTEGER,
    -- After an edit on two machines: the fingerprints of the text that won and the text that lost.
    contest TEXT,
    PRIMARY KEY (sort, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX sync_ledger_dirty ON sync_ledger (sort) WHERE dirty;
CREATE INDEX sync_ledger_by_shard ON sync_ledger (shard);
CREATE INDEX sync_ledger_by_project ON sync_ledger (project) WHERE project NOT NULL;
CREATE INDEX sync_ledger_by_session ON sync_ledger (session) WHERE session NOT NULL;
CREATE INDEX sync_ledger_contested ON sync_ledger (key) WHERE contest NOT NULL;
-- How often each shard of this machine has changed.
CREATE TABLE sync_shards (name TEXT PRIMARY KEY, changes INTEGER NOT NULL) STRICT, WITHOUT ROWID;
-- What was last read of each machine.
CREATE TABLE sync_machines (id TEXT PRIMARY KEY, known TEXT NOT NULL) STRICT;

CREATE VIEW sync_changes (sort, key) AS SELECT 0, 0;
CREATE TRIGGER sync_changed INSTEAD OF INSERT ON sync_changes
WHEN new.key NOT NULL AND EXISTS (SELECT 1 FROM meta WHERE key = 'sync.tracking') BEGIN
    INSERT INTO sync_ledger (sort, key) VALUES (new.sort, new.key) ON CONFLICT DO UPDATE SET dirty = 1;
END;
CREATE TRIGGER sync_memory_added AFTER INSERT ON memories BEGIN
    INSERT INTO sync_changes VALUES ('memory', new.id);
END;
CREATE TRIGGER sync_memory_changed AFTER UPDATE ON memories BEGIN
    INSERT INTO sync_changes VALUES ('memory', new.id);
END;
CREATE TRIGGER sync_memory_removed AFTER DELETE ON memories BEGIN
    INSERT INTO sync_changes VALUES ('memory', old.id);
END;
CREATE TRIGGER sync_draft_added AFTER INSERT ON drafts BEGIN
    INSERT INTO sync_changes VALUES ('draft', new.id);
END;
CREATE TRIGGER sync_draft_changed AFTER UPDATE ON drafts BEGIN
    INSERT INTO sync_changes VALUES ('draft', new.id);
END;
CREATE TRIGGER sync_draft_removed AFTER DELETE ON drafts BEGIN
    INSERT INTO sync_changes VALUES ('draft', old.id);
END;
CREATE TRIGGER sync_verdict_added AFTER INSERT ON verdicts BEGIN
    INSERT INTO sync_changes VALUES ('verdict', new.older || new.newer);
END;
CREATE TRIGGER sync_verdict_changed AFTER UPDATE ON verdicts BEGIN
    INSERT INTO sync_changes VALUES ('verdict', new.older || new.newer);
END;
CREATE TRIGGER sync_verdict_removed AFTER DELETE ON verdicts BEGIN
    INSERT INTO sync_changes VALUES ('verdict', old.older || old.newer);
END;
CREATE TRIGGER sync_snapshot_removed AFTER DELETE ON snapshots BEGIN
    INSERT INTO sync_changes VALUES ('memory', old.id);
END;
CREATE TRIGGER sync_talk_changed AFTER INSERT ON draft_backlog BEGIN
    INSERT INTO sync_changes SELECT 'draft', id FROM drafts WHERE n = new.draft;
END;
CREATE TRIGGER sync_group_renamed AFTER UPDATE OF name ON groups BEGIN
    INSERT INTO sync_changes SELECT 'memory', id FROM memories WHERE group_n = new.n;
END;
CREATE TRIGGER sync_pair_added AFTER INSERT ON distinct_pairs BEGIN
    INSERT INTO sync_changes VALUES ('pair', new.one || new.other);
END;
CREATE TRIGGER sync_message_added AFTER INSERT ON messages BEGIN
    INSERT INTO sync_changes SELECT 'turn', seq || ':' || session FROM events
    WHERE n = new.event AND topic = 'turn.end';
END;
CREATE TRIGGER sync_message_removed AFTER DELETE ON messages BEGIN
    INSERT INTO sync_changes SELECT 'turn', seq || ':' || session FROM events
    WHERE n = old.event AND topic = 'turn.end';
END;

-- Ids of the memories, drafts and messages that its prompts do without.
ALTER TABLE sessions ADD COLUMN left_out TEXT NOT NULL DEFAULT '[]';
