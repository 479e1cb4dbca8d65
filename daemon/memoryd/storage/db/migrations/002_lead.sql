-- What was put away on purpose, and must not be quoted from elsewhere.
CREATE INDEX memories_withdrawn ON memories (owner, updated_at) WHERE (hidden OR archive_reason = 'forgotten');
CREATE INDEX snapshots_by_owner ON snapshots (owner, at);
ALTER TABLE drafts ADD COLUMN discarded_at REAL;
