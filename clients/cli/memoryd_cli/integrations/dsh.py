"""DeepSeek Harness: a row in the patch file that all profiles share, and the loader that the row names."""

import os
import sys
from pathlib import Path

from memoryd_cli import assets
from memoryd_cli.errors import CommandError
from memoryd_cli.integrations import dsh_legacy, dsh_patch
from memoryd_cli.integrations.plan import Change, Plan, content_of
from memoryd_protocol.home import Home

_LOADER_NAME = "memoryd-loader.mjs"


def plan(home: Home, remove: bool) -> Plan:
    dsh_home = _dsh_home()
    patch_path, loader_path = dsh_home / dsh_patch.FILE_NAME, dsh_home / _LOADER_NAME
    before = content_of(patch_path)
    try:
        patch = dsh_patch.PatchFile(before)
        after = patch.without_row() if remove else patch.with_row(_row(home, loader_path))
    except dsh_patch.PatchError as error:
        raise CommandError(f"{patch_path} {error}\nNothing was changed. Fix it and try again.") from error

    row_change = Change(patch_path, before, after)
    loader_change = Change(loader_path, content_of(loader_path), None if remove else _loader())
    changes = [row_change, loader_change] if remove else [loader_change, row_change]
    question = None
    if patch.row is not None and _home_in(patch.row) != str(home.root):
        verb = "Remove" if remove else "Replace"
        question = f"The memoryd row in {patch_path} was not set up for {home.root}. {verb} it?"
    return Plan(
        changes=[change for change in changes if change.before != change.after],
        warnings=[] if remove else dsh_legacy.warnings(dsh_home, patch.entries),
        question=question,
    )


def _dsh_home() -> Path:
    chosen = os.environ.get("DSH_HOME", "")
    return Path(os.path.abspath(os.path.expanduser(chosen if chosen.strip() else "~/.dsh")))


def _row(home: Home, loader_path: Path) -> dsh_patch.Row:
    return {
        "id": dsh_patch.ROW_ID,
        # A URL, since dsh 0.1 reads `#` and `%` in a plain path as a URL's.
        "name": loader_path.as_uri(),
        "config": {"command": [sys.executable, "-m", "memoryd_cli"], "home": str(home.root)},
    }


def _home_in(row: dsh_patch.Row) -> object:
    config = row.get("config")
    return config.get("home") if isinstance(config, dict) else None


def _loader() -> bytes:
    """It points into the package and copies nothing, so upgrading the package upgrades the plugin."""
    entry = assets.folder("clients/dsh") / "index.js"
    template = Path(__file__).with_name("dsh_loader.mjs").read_bytes()
    return template.replace(b"PLUGIN_URL", entry.as_uri().encode())
