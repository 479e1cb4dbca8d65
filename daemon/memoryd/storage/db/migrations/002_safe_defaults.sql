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
