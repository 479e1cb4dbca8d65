"""The topics of `notices.sock`. A notice says that something changed, and may be dropped."""

MEMORY_CHANGED = "memory.changed"
DRAFT_CHANGED = "draft.changed"
SETTINGS_CHANGED = "settings.changed"
RUN_FINISHED = "run.finished"
SESSION_CHANGED = "session.changed"

TOPICS = (MEMORY_CHANGED, DRAFT_CHANGED, SETTINGS_CHANGED, RUN_FINISHED, SESSION_CHANGED)
