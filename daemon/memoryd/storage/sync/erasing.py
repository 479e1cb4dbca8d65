"""Carrying out an erase that was asked for on another machine, where nobody could see what only this one holds."""

from __future__ import annotations

import os
from datetime import datetime
from pathlib import Path

from memoryd.messages.control import Config
from memoryd.storage import execution
from memoryd.storage.backups import home_files, making, replacing
from memoryd.storage.db import backup_folder, database
from memoryd.storage.db.transaction import Transaction
from memoryd.storage.forgetting import erasure, traces
from memoryd.storage.sync import conversations, projects
from memoryd.storage.tables import erased_ids, reindexing
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.forgetting import EraseProject, EraseTraces, Trace
from memoryd_protocol.local.home import Home

# Set until the backups have been through it too.
PENDING = "sync.erasing"
_AMONG = "IN (SELECT value FROM json_each(?1))"
# Each text costs a pass over all that quotes conversations. A shorter one may be anywhere by chance.
_MOST_TEXTS, _LEAST_BYTES = 50, 16
_NAMED = f"""
SELECT 'memory', id, text, project FROM memories WHERE id {_AMONG}
UNION ALL SELECT 'memory', id, memory ->> 'text', project FROM snapshots WHERE id {_AMONG}
UNION ALL SELECT 'draft', id, text, project FROM drafts WHERE id {_AMONG}
UNION ALL SELECT 'message', id, text, project FROM messages WHERE id {_AMONG}
UNION ALL SELECT rtrim(source, 's'), id, text, project FROM removed
    WHERE id {_AMONG} AND source IN ('messages', 'drafts')"""
_PROJECT_OF = " UNION ALL ".join(
    f"SELECT project FROM {table} WHERE id = ?1"
    for table in ("messages", "drafts", "memories", "snapshots", "removed")
)


def carry_out(tx: Transaction, ids: list[str]) -> int:
    """Returns how many things were destroyed."""
    if not (
        ids := tx.column("SELECT value FROM json_each(?) WHERE value NOT IN (SELECT id FROM erased)", ids)
    ):
        return 0
    tx.set_meta(PENDING, 1)
    destroyed = 0
    for project in projects.here(tx, erased_ids.projects_among(ids)):
        destroyed += 1 + sum(erasure.erase_project(tx, EraseProject(project=project)).counts.values())
    named = tx.rows(_NAMED, ids)
    doomed = [Trace(kind=kind, id=id) for kind, id, _, _ in named]
    for _, _, text, project in [each for each in named if len(each[2].encode()) >= _LEAST_BYTES][
        :_MOST_TEXTS
    ]:
        doomed += (
            each for each in traces.verbatim(tx, text) if project in (None, tx.value(_PROJECT_OF, each.id))
        )
    doomed += (Trace(kind="message", id=id) for id in conversations.messages_behind(tx, ids))
    if doomed:
        destroyed += sum(erasure.erase_traces(tx, EraseTraces(traces=doomed)).counts.values())
    sessions = erased_ids.sessions_among(ids)
    destroyed += tx.value(f"SELECT count(DISTINCT session) FROM events WHERE session {_AMONG}", sessions)
    erasure.erase_again(tx, ids)
    return int(destroyed)


def in_backups(home: Home, config: Config, now: datetime, ids: list[str]) -> None:
    """Each is rewritten without the words. One that cannot be read is left as it is."""
    for backup in backup_folder.listed(home, now):
        path = Path(backup.path)
        try:
            with making.writing_to(home.backups), replacing.prepared(home, path) as copy:
                [outcome] = execution.write(copy.db, home, config, now, [lambda tx: _in_backup(tx, ids)])
                if outcome.error:
                    raise outcome.error
                if outcome.result:
                    erasure.scrub(copy.db)
                    home_files.pack_again(copy.db, copy.files)
                    status = path.stat()
                    os.utime(copy.path, ns=(status.st_atime_ns, status.st_mtime_ns))
                    copy.path.replace(path)
        except MemorydError as error:
            if error.type == "storage" and not isinstance(error, database.UnusableError):
                raise


def _in_backup(tx: Transaction, ids: list[str]) -> int:
    reindexing.rebuild_if_outdated(tx)
    destroyed = carry_out(tx, ids)
    tx.run("DELETE FROM meta WHERE key = ?", PENDING)
    return destroyed
