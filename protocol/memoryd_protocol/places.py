"""What a working directory says about its project, and whether memory is switched off there.

Clients need this before they spool, with no daemon to ask, so it reads git's files directly and uses the
standard library only. The dsh plugin's `places.js` follows the same rules.
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from memoryd_protocol.errors import MemorydError
from memoryd_protocol.home import Home

_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)', re.MULTILINE)
_URL = re.compile(r"(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+)", re.IGNORECASE)


class Place(NamedTuple):
    """A directory, the root of its repository (itself, outside one) and that repository's aliases."""

    directory: Path
    root: Path
    # Follows the repository through a rename, also when it has no remote.
    inode_alias: str | None = None
    path_alias: str | None = None
    remote_alias: str | None = None

    @property
    def git_aliases(self) -> list[str]:
        return [alias for alias in (self.inode_alias, self.path_alias, self.remote_alias) if alias]

    @property
    def folders(self) -> list[Path]:
        """From the directory up to the root, nearest first."""
        return [self.directory, *self.directory.parents][
            : len(self.directory.parts) - len(self.root.parts) + 1
        ]


def folder_alias(folder: Path) -> str:
    return f"dir:{folder}"


def locate(cwd: str) -> Place:
    directory = Path(os.path.realpath(cwd))
    for root in (directory, *directory.parents):
        if common := _common_directory(root):
            return Place(directory, root, _inode_alias(common), f"git:{common}", _remote_alias(common))
    return Place(directory, directory)


def switched_off(home: Home) -> set[str]:
    """The aliases of the projects in which nothing may be recorded or injected."""
    try:
        return set(json.loads(home.off_list.read_bytes()))
    except FileNotFoundError:
        return set()
    except (ValueError, TypeError) as error:
        problem = f"{home.off_list} must hold a JSON list of project aliases; mend or remove it ({error})"
        raise MemorydError("storage", problem) from error


def is_off(home: Home, cwd: str | None) -> bool:
    """Switching a folder off covers everything below it."""
    if not cwd or not (off := switched_off(home)):
        return False
    place = locate(cwd)
    folders = map(folder_alias, (place.directory, *place.directory.parents))
    return not off.isdisjoint([*place.git_aliases, *folders])


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace").strip()
    except OSError:
        return ""


def _common_directory(root: Path) -> Path | None:
    git = root / ".git"
    if os.path.isfile(git):
        git = root / _read(git).removeprefix("gitdir:").strip()
    if not os.path.exists(git / "HEAD"):
        return None
    return Path(os.path.realpath(git / _read(git / "commondir")))


def _inode_alias(common: Path) -> str | None:
    # git writes `description` once. Its time tells a new repository from a deleted one whose inode it got.
    try:
        status = (common / "description").stat()
    except OSError:
        return None
    return f"inode:{status.st_ino}:{status.st_mtime_ns}"


def _remote_alias(common: Path) -> str | None:
    remotes = dict(_REMOTE.findall(_read(common / "config")))
    url = (remotes.get("origin") or next(iter(remotes.values()), "")).strip().removeprefix("file://")
    if url.startswith("/"):
        return f"remote:{url.rstrip('/').removesuffix('.git')}"
    # The ssh and https forms of an address are one remote; credentials are left out.
    match = None if url.startswith(".") else _URL.fullmatch(url)
    return f"remote:{match[1].lower()}/{match[2].rstrip('/').removesuffix('.git')}" if match else None
