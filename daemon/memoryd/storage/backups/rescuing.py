"""Restoring over a database that cannot be used, and so cannot be backed up first. No daemon may be running."""

from __future__ import annotations

import tempfile
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path

import apsw
import msgspec

from memoryd.messages.control import Config
from memoryd.storage.backups import home_files, making, replacing
from memoryd.storage.db import backup_folder, database
from memoryd.storage.memory.projects import ISOLATED_LIST
from memoryd_protocol.local.home import Home
from memoryd_protocol.settings import Settings
from memoryd_protocol.transfer import ProjectRecord


def is_needed(home: Home) -> bool:
    try:
        if home.database.exists():
            database.probe(home.database, thoroughly=True)
    except database.UnusableError:
        return True
    return False


def rescue(home: Home, source: Path, now: datetime) -> Path:
    """Returns the folder in which the old database and the home's files are kept."""
    with replacing.prepared(home, source) as successor:
        replacing.take_over(successor, _salvaged(home), home, Config(settings=Settings()), now)
        successor.db.close()
        with making.writing_to(home.root):
            kept = Path(tempfile.mkdtemp(prefix=f"{backup_folder.SET_ASIDE}{now:%Y-%m-%d}-", dir=home.root))
            home_files.keep_beside(home, kept)
            # The database goes last, so that its WAL is never found beside another file.
            for suffix in ("-shm", "-wal", "-journal", ""):
                name = home.database.name + suffix
                with suppress(FileNotFoundError):
                    (home.root / name).rename(kept / name)
            backup_folder.publish(successor.path, home.database)
        home_files.put_back(home, successor.files)
    return kept


def _salvaged(home: Home) -> replacing.Legacy:
    """The damage may lie elsewhere in the file. Only the erased ids and the projects mean the same in every format."""
    erased: list[str] = []
    with suppress(apsw.Error), closing(database.open_reader(home.database)) as db:
        erased.extend(id for (id,) in db.execute("SELECT id FROM erased"))
    isolated: list[ProjectRecord] = []
    with suppress(OSError, msgspec.DecodeError):
        isolated += msgspec.json.decode((home.root / ISOLATED_LIST).read_bytes(), type=list[ProjectRecord])
    with suppress(apsw.Error), closing(database.open_reader(home.database)) as db:
        for id, name, folder in db.execute("SELECT id, name, folder FROM projects WHERE isolated"):
            aliases = [
                each for (each,) in db.execute("SELECT alias FROM project_aliases WHERE project = ?", (id,))
            ]
            isolated.append(ProjectRecord(id=id, name=name, aliases=aliases, isolated=True, folder=folder))
    return replacing.Legacy(erased, [], [], isolated)
