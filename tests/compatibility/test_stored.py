"""Each folder here was written by `make_sample.py`, and never changes once its format is released."""

import gzip
import json
import subprocess
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memoryd.storage.db.database import migrations
from support.daemon import MEMORYD, eventually
from support.talk import found, sections

SAMPLES = sorted(Path(__file__).parent.glob("format-*"))
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)


def memoryd(*arguments):
    subprocess.run([MEMORYD, *arguments], check=True, capture_output=True)


def holds(new, old):
    """Whether `new` is `old`, but for fields that were added since."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(name in new and holds(new[name], old[name]) for name in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def contents(database):
    with closing(apsw.Connection(str(database))) as db:
        tables = db.execute("SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'")
        rows = {name: db.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables.fetchall()}
        # Only a backup has `home_files`, and `sqlite_schema` says where the tables lie in the file.
        return db.pragma("user_version"), rows | {"home_files": None, "sqlite_schema": None}


def check_whole(sample, client, scratch):
    memoryd("export", scratch / "now.jsonl")
    now, then = (
        [json.loads(line) for line in path.read_text().splitlines()][1:-1]
        for path in (scratch / "now.jsonl", sample / "export.jsonl")
    )
    assert [record for record in then if not any(holds(each, record) for each in now)] == []
    eventually(lambda: not client.call("index.status")["waiting"])
    asked = {"project": "shop", "sources": ["memories"], "touch": False}
    assert found(client, "清理缓存", **asked) == ["发版前先跑 ruff，再清理缓存。"]
    assert found(client, "staging port", **asked) == ["Staging listens on port 6381."]
    assert found(client, "quokka", scope="all", touch=False) == []
    assert client.call("identity.get")["soul"] == "Answer briefly.\n"


def test_the_current_format_has_a_sample():
    assert f"format-{len(migrations())}" in [path.name for path in SAMPLES]


@each_sample
def test_its_home_opens_whole(sample, stopped_daemon, scratch):
    home = stopped_daemon.home
    home.create()
    home.database.write_bytes(gzip.decompress((sample / "memory.db.gz").read_bytes()))
    version, rows = contents(home.database)
    for name in ("config.toml", "soul.md", "user.md"):
        (home.root / name).write_bytes((sample / name).read_bytes())
    client = stopped_daemon.start().client
    assert client.status().problems == []
    saved = [
        each["path"] for each in client.call("backup.list")["backups"] if each["occasion"] == "migration"
    ]
    assert [contents(path) for path in saved] == ([(version, rows)] if version < len(migrations()) else [])
    check_whole(sample, client, scratch)

    client.set_settings({"enabled": True})
    assert "Always use pnpm." in sections(client, "later", "/srv/shop")
    (home.spool / "1.event").write_bytes((sample / "spooled.event").read_bytes())
    eventually(lambda: found(client, "spooled", scope="all") == ["This turn was still spooled."])


@each_sample
def test_its_backup_is_restored_whole(sample, client, scratch):
    (backup := scratch / "backup.db").write_bytes(gzip.decompress((sample / "backup.db.gz").read_bytes()))
    client.call("backup.restore", path=str(backup))
    check_whole(sample, client, scratch)


@each_sample
def test_its_export_is_imported_whole(sample, client, scratch):
    client.set_settings({"forget.enabled": False, "summary.auto": False, "enabled": False})
    memoryd("import", sample / "export.jsonl", "--yes")
    check_whole(sample, client, scratch)
