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
