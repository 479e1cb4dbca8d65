-- Project to the default scope there, or to 'none'. It comes before `scope`, which was set in no project.
ALTER TABLE groups ADD COLUMN scopes TEXT NOT NULL DEFAULT '{}';
