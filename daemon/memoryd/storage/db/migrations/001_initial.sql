-- Times are seconds since 1970, UTC. Columns that hold a list or an object hold it as JSON.
-- An `owner` is whom a row is visible to: 'global', 'project:<id>' or 'session:<id>'.

CREATE TABLE meta (key TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO meta VALUES ('generation', lower(hex(randomblob(8)))), ('cursor.draft-capture', 0);

CREATE TABLE projects (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    isolated INTEGER NOT NULL DEFAULT 0,
    -- Where it was last used, which is where background work looks for its settings.
    folder TEXT,
    created_at REAL NOT NULL
) STRICT;

CREATE TABLE project_aliases (
    alias TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX project_aliases_by_project ON project_aliases (project);

-- Groups 1 and 2 are built in.
CREATE TABLE groups (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    description TEXT NOT NULL DEFAULT '',
    tags TEXT NOT NULL DEFAULT '[]',
    priority INTEGER NOT NULL DEFAULT 0,
    prioritised_by TEXT,
    auto_summary INTEGER NOT NULL DEFAULT 0,
    scope TEXT,
    -- Where it was made.
    project TEXT REFERENCES projects ON DELETE SET NULL,
    -- Here, in `snapshots` and in `events`: the import that brought it.
    run TEXT
) STRICT;
INSERT INTO groups (n, name, auto_summary) VALUES (1, 'Knowledge', 0), (2, 'Conversations', 1);

CREATE TABLE memories (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    version INTEGER NOT NULL,
    -- The newest row of `revisions` that a session may need to hear of.
    revision INTEGER NOT NULL,
    -- Of the canonical text.
    fingerprint INTEGER NOT NULL,
    kind TEXT NOT NULL,
    level TEXT,
    bucket TEXT,
    key TEXT,
    scope TEXT NOT NULL,
    project TEXT REFERENCES projects,
    session TEXT,
    owner TEXT NOT NULL AS (coalesce('session:' || session, 'project:' || project, 'global')),
    group_n INTEGER NOT NULL REFERENCES groups,
    about_user INTEGER NOT NULL,
    importance INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    pin TEXT,
    epistemic TEXT NOT NULL,
    quality INTEGER NOT NULL,
    state TEXT NOT NULL,
    archived_at REAL,
    archive_reason TEXT,
    hidden INTEGER NOT NULL,
    confirmed INTEGER NOT NULL,
    superseded_by TEXT,
    at REAL NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    used_at REAL NOT NULL,
    recalls INTEGER NOT NULL,
    window_start REAL,
    origin TEXT NOT NULL,
    deliberate TEXT NOT NULL,
    sources TEXT NOT NULL,
    title TEXT NOT NULL,
    tags TEXT NOT NULL,
    cues TEXT NOT NULL,
    text TEXT NOT NULL,
    CHECK ((scope = 'global') = (project IS NULL) AND (scope = 'session') = (session IS NOT NULL))
) STRICT;
CREATE UNIQUE INDEX memories_by_key ON memories (owner, key) WHERE key IS NOT NULL AND state = 'active';
CREATE INDEX memories_by_text ON memories (fingerprint);
CREATE INDEX memories_by_time ON memories (owner, at);
CREATE INDEX memories_by_revision ON memories (owner, revision);
CREATE INDEX memories_pinned ON memories (pin, owner, importance, used_at)
    WHERE pin IS NOT NULL AND state = 'active' AND hidden = 0;
CREATE INDEX memories_about_user ON memories (about_user, owner, importance, used_at)
    WHERE about_user = 1 AND state = 'active' AND hidden = 0;
CREATE INDEX memories_by_group ON memories (group_n);
CREATE INDEX memories_ranked ON memories (group_n, owner, priority, importance, confirmed, at)
    WHERE state = 'active' AND hidden = 0;
CREATE INDEX memories_episodes ON memories (owner, at) WHERE kind = 'episode';
CREATE INDEX memories_by_bucket ON memories (owner, bucket) WHERE bucket IS NOT NULL;
CREATE INDEX memories_by_origin ON memories (origin ->> 'session') WHERE origin ->> 'session' NOT NULL;
-- With all that a listing filters by, so that neither a rare filter nor a deep offset reads the rows.
CREATE INDEX memories_listed ON memories (
    at, n, owner, project, scope, state, hidden, kind, level, group_n, pin, confirmed, archive_reason, tags,
    origin ->> 'by'
);

-- Active memories that are not hidden, so that a prompt's index costs the same at any size.
CREATE TABLE group_counts (
    owner TEXT NOT NULL,
    group_n INTEGER NOT NULL REFERENCES groups ON DELETE CASCADE,
    about_user INTEGER NOT NULL,
    episodes INTEGER NOT NULL,
    project TEXT,
    memories INTEGER NOT NULL,
    PRIMARY KEY (owner, group_n, about_user, episodes)
) STRICT, WITHOUT ROWID;
CREATE VIEW group_count_changes (owner, group_n, about_user, kind, project, change) AS SELECT 0, 0, 0, 0, 0, 0;
CREATE TRIGGER group_count_changed INSTEAD OF INSERT ON group_count_changes WHEN new.change BEGIN
    INSERT INTO group_counts
    VALUES (new.owner, new.group_n, new.about_user, new.kind = 'episode', new.project, new.change)
    ON CONFLICT DO UPDATE SET memories = memories + new.change, project = new.project;
END;
CREATE TRIGGER memory_counted AFTER INSERT ON memories BEGIN
    INSERT INTO group_count_changes
    VALUES (new.owner, new.group_n, new.about_user, new.kind, new.project, new.state = 'active' AND NOT new.hidden);
END;
CREATE TRIGGER memory_recounted AFTER UPDATE OF version ON memories BEGIN
    INSERT INTO group_count_changes VALUES
        (old.owner, old.group_n, old.about_user, old.kind, old.project, -(old.state = 'active' AND NOT old.hidden)),
        (new.owner, new.group_n, new.about_user, new.kind, new.project, new.state = 'active' AND NOT new.hidden);
END;
CREATE TRIGGER memory_uncounted AFTER DELETE ON memories BEGIN
    INSERT INTO group_count_changes
    VALUES (old.owner, old.group_n, old.about_user, old.kind, old.project, -(old.state = 'active' AND NOT old.hidden));
END;

-- The same by tag, the system tag included.
CREATE TABLE tag_counts (
    owner TEXT NOT NULL,
    tag TEXT NOT NULL COLLATE NOCASE,
    project TEXT,
    memories INTEGER NOT NULL,
    PRIMARY KEY (owner, tag)
) STRICT, WITHOUT ROWID;
CREATE VIEW tag_count_changes (owner, project, tags, origin, change) AS SELECT 0, 0, 0, 0, 0;
CREATE TRIGGER tag_count_changed INSTEAD OF INSERT ON tag_count_changes WHEN new.change BEGIN
    INSERT INTO tag_counts
    SELECT new.owner, value, new.project, new.change
    FROM json_each(json_insert(new.tags, '$[#]', 'origin:' || (new.origin ->> 'by'))) WHERE true
    ON CONFLICT DO UPDATE SET memories = memories + new.change, project = new.project;
END;
CREATE TRIGGER tag_unused AFTER UPDATE ON tag_counts WHEN new.memories = 0 BEGIN
    DELETE FROM tag_counts WHERE owner = new.owner AND tag = new.tag;
END;
CREATE TRIGGER tags_counted AFTER INSERT ON memories BEGIN
    INSERT INTO tag_count_changes
    VALUES (new.owner, new.project, new.tags, new.origin, new.state = 'active' AND NOT new.hidden);
END;
CREATE TRIGGER tags_recounted AFTER UPDATE OF version ON memories BEGIN
    INSERT INTO tag_count_changes VALUES
        (old.owner, old.project, old.tags, old.origin, -(old.state = 'active' AND NOT old.hidden)),
        (new.owner, new.project, new.tags, new.origin, new.state = 'active' AND NOT new.hidden);
END;
CREATE TRIGGER tags_uncounted AFTER DELETE ON memories BEGIN
    INSERT INTO tag_count_changes
    VALUES (old.owner, old.project, old.tags, old.origin, -(old.state = 'active' AND NOT old.hidden));
END;

-- `before` holds the old values of the fields that changed.
CREATE TABLE revisions (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    memory TEXT NOT NULL,
    action TEXT NOT NULL,
    at REAL NOT NULL,
    session TEXT,
    origin TEXT NOT NULL,
    run TEXT,
    before TEXT
) STRICT;
CREATE INDEX revisions_by_run ON revisions (run) WHERE run IS NOT NULL;
CREATE INDEX revisions_by_memory ON revisions (memory);
CREATE INDEX revisions_by_session ON revisions (session, at) WHERE session IS NOT NULL;

-- The episodes that the summarizer made.
CREATE TABLE summaries (
    episode TEXT PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    session TEXT,
    mode TEXT NOT NULL,
    -- Of the words that it wrote.
    mark TEXT NOT NULL,
    -- Of a stretch: when it began.
    first_at REAL NOT NULL,
    -- Of a roll-up: a source has changed since.
    stale INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE INDEX summaries_by_session ON summaries (session) WHERE session IS NOT NULL;
CREATE INDEX summaries_stale ON summaries (episode) WHERE stale;

CREATE TABLE parents (
    child TEXT PRIMARY KEY,
    parent TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX parents_by_parent ON parents (parent);
CREATE TRIGGER source_changed AFTER UPDATE OF version ON memories
WHEN new.kind = 'episode' AND (
    new.text != old.text OR new.hidden != old.hidden OR new.superseded_by IS NOT old.superseded_by
    OR (new.archive_reason IS 'forgotten') != (old.archive_reason IS 'forgotten')
) BEGIN
    UPDATE summaries SET stale = 1 WHERE episode = (SELECT parent FROM parents WHERE child = new.id);
END;

CREATE TABLE attempts (key TEXT PRIMARY KEY, failures INTEGER NOT NULL, retry_at REAL NOT NULL) STRICT;

-- What refinement has yet to look at. A ticket is never reused, so a result for an earlier text removes none.
CREATE TABLE refine_queue (
    ticket INTEGER PRIMARY KEY AUTOINCREMENT,
    stage TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    at REAL NOT NULL,
    -- The harness that the text came from.
    agent TEXT,
    degraded INTEGER NOT NULL DEFAULT 0,
    UNIQUE (memory, stage)
) STRICT;
CREATE INDEX refine_queue_in_order ON refine_queue (stage, at);
CREATE VIEW texts_to_refine (n, kind, level, cues, at, agent) AS SELECT 0, 0, 0, 0, 0, 0;
CREATE TRIGGER text_queued INSTEAD OF INSERT ON texts_to_refine BEGIN
    INSERT OR REPLACE INTO refine_queue (stage, memory, at, agent)
    SELECT stage, new.n, new.at, new.agent FROM (
        SELECT 'extract' AS stage WHERE new.level IN ('event', 'session')
        UNION ALL SELECT 'merge' WHERE new.kind != 'episode'
        UNION ALL SELECT 'cues' WHERE new.kind != 'episode' AND new.cues = '[]'
    );
END;
CREATE TRIGGER text_added AFTER INSERT ON memories BEGIN
    INSERT INTO texts_to_refine VALUES (new.n, new.kind, new.level, new.cues, new.at, new.origin ->> 'agent');
END;
CREATE TRIGGER text_changed AFTER UPDATE OF version ON memories
WHEN new.text != old.text OR new.owner != old.owner OR new.hidden < old.hidden
    OR (new.kind = 'episode' AND new.sources != old.sources) BEGIN
    INSERT INTO texts_to_refine VALUES (
        new.n, new.kind, new.level, new.cues, iif(new.kind = 'episode', new.at, new.updated_at), new.origin ->> 'agent'
    );
END;

-- What a model has seen: a message's id, an episode's id with the hash of a line, or the hash of a pair of memories.
CREATE TABLE refined (mark TEXT PRIMARY KEY, at REAL NOT NULL) STRICT, WITHOUT ROWID;

-- Similar memories that are both to stay. `one` is the lesser id.
CREATE TABLE distinct_pairs (
    one TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    other TEXT NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    PRIMARY KEY (one, other)
) STRICT, WITHOUT ROWID;
CREATE INDEX distinct_pairs_by_other ON distinct_pairs (other);

-- Deleted memories.
CREATE TABLE snapshots (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    project TEXT REFERENCES projects,
    fingerprint INTEGER NOT NULL,
    at REAL NOT NULL,
    memory TEXT NOT NULL,
    run TEXT
) STRICT;
CREATE INDEX snapshots_by_text ON snapshots (fingerprint);

-- Of memories, messages and drafts; and of sessions, after `session:`.
CREATE TABLE erased (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- The ladder leaves these memories alone for a while.
CREATE TABLE reprieves (
    memory TEXT PRIMARY KEY, until REAL NOT NULL, rolls_up INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'running',
    scheduled INTEGER NOT NULL,
    started_at REAL NOT NULL,
    finished_at REAL,
    counts TEXT NOT NULL DEFAULT '{}',
    reason TEXT,
    routes TEXT NOT NULL DEFAULT '[]',
    tokens INTEGER NOT NULL DEFAULT 0,
    undone_by TEXT
) STRICT;

-- A run's decisions that changed no memory. Those of a review are what an apply carries out.
CREATE TABLE decisions (
    n INTEGER PRIMARY KEY,
    run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    memory TEXT NOT NULL,
    action TEXT NOT NULL,
    reason TEXT,
    revision INTEGER,
    group_name TEXT
) STRICT;
CREATE INDEX decisions_by_run ON decisions (run);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects,
    agent TEXT,
    route TEXT,
    created_at REAL NOT NULL,
    seen_at REAL NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0,
    -- The last cursor handed out with context.
    cursor INTEGER NOT NULL DEFAULT 0,
    -- Of the settings that `sections` were made under.
    stamp TEXT,
    sections TEXT,
    -- Ids and reasons, with no text.
    receipt TEXT,
    -- The episode of its last compaction.
    checkpoint TEXT,
    -- Where its summaries go, if not to the default group.
    group_n INTEGER REFERENCES groups ON DELETE SET NULL,
    -- Whether `applied` holds its choice, which may be empty. Otherwise the default applies.
    chose INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE applied (
    n INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    group_n INTEGER REFERENCES groups,
    memory TEXT REFERENCES memories (id),
    by TEXT NOT NULL,
    CHECK ((group_n IS NULL) != (memory IS NULL))
) STRICT;
CREATE INDEX applied_by_session ON applied (session);
CREATE INDEX applied_by_memory ON applied (memory);

-- What a session has been shown in this epoch. The newest row about an item holds.
CREATE TABLE shown (
    n INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    -- Of the context reply that showed it; 0 for sections.
    cursor INTEGER NOT NULL,
    -- Whether the stored sections hold it.
    standing INTEGER NOT NULL,
    item TEXT NOT NULL,
    mark TEXT NOT NULL
) STRICT;
CREATE INDEX shown_by_session ON shown (session);
CREATE INDEX shown_by_item ON shown (item);

-- `n` is the arrival number, by which background work keeps its place.
CREATE TABLE events (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL,
    session TEXT NOT NULL,
    seq INTEGER NOT NULL,
    digest BLOB NOT NULL,
    project TEXT NOT NULL REFERENCES projects,
    agent TEXT,
    at REAL NOT NULL,
    arrived_at REAL NOT NULL,
    tools TEXT,
    run TEXT,
    UNIQUE (session, topic, seq)
) STRICT;
CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;
CREATE INDEX events_by_arrival ON events (arrived_at);

CREATE TABLE messages (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    event INTEGER NOT NULL REFERENCES events,
    project TEXT NOT NULL REFERENCES projects,
    owner TEXT NOT NULL AS ('project:' || project),
    session TEXT NOT NULL,
    seq INTEGER NOT NULL,
    at REAL NOT NULL,
    role TEXT NOT NULL,
    name TEXT,
    ref ANY,
    summarised INTEGER NOT NULL DEFAULT 0,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX messages_by_event ON messages (event);
CREATE INDEX messages_in_order ON messages (session, seq);
CREATE INDEX messages_unsummarised ON messages (session, seq) WHERE NOT summarised;
CREATE INDEX messages_by_time ON messages (owner, at);

CREATE TABLE drafts (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    fingerprint INTEGER NOT NULL,
    signal TEXT NOT NULL,
    role TEXT,
    state TEXT NOT NULL,
    project TEXT REFERENCES projects,
    session TEXT,
    turn INTEGER,
    at REAL NOT NULL,
    created_at REAL NOT NULL,
    memory TEXT,
    -- These are of the drafts that refinement makes.
    run TEXT,
    about TEXT NOT NULL DEFAULT '[]',
    count INTEGER NOT NULL DEFAULT 1,
    reason TEXT,
    proposal TEXT,
    original TEXT,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX drafts_by_state ON drafts (state, project);
CREATE INDEX drafts_awaiting ON drafts (about ->> 0) WHERE state = 'awaiting';
CREATE INDEX drafts_by_text ON drafts (fingerprint);

CREATE TABLE requests (
    id TEXT PRIMARY KEY,
    digest BLOB NOT NULL,
    at REAL NOT NULL,
    result TEXT NOT NULL
) STRICT;
CREATE INDEX requests_by_time ON requests (at);

-- `day` is local. Rows with no provider are what memory added to prompts.
CREATE TABLE usage (
    day TEXT NOT NULL,
    job TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    PRIMARY KEY (day, job, provider, model)
) STRICT, WITHOUT ROWID;
