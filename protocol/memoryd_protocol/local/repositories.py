"""What identifies a git repository, read from git's files directly. As light as `home`."""

from __future__ import annotations

import os
from collections.abc import Iterator

_REMOTE = r'(?m)^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)'
_URL = r"(?i)(?:[a-z+]+://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+)"


def upwards(cwd: str) -> list[str]:
    """The real directory, then each one above it."""
    folders = [os.path.realpath(cwd)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def find(folders: list[str]) -> tuple[str, str] | None:
    return next(find_all(folders), None)


def find_all(folders: list[str]) -> Iterator[tuple[str, str]]:
    """Each that is the root of a repository, and the git directory that its worktrees share."""
    for root in folders:
        git = os.path.join(root, ".git")
        if os.path.isfile(git):
            git = os.path.join(root, _read(git).removeprefix("gitdir:").strip())
        if os.path.exists(os.path.join(git, "HEAD")):
            yield root, os.path.realpath(os.path.join(git, _read(git, "commondir")))


def branch(cwd: str) -> str | None:
    """None outside a repository, and on a detached head."""
    if not (found := find(upwards(cwd))):
        return None
    git = os.path.join(found[0], ".git")
    if os.path.isfile(git):
        git = os.path.join(found[0], _read(git).removeprefix("gitdir:").strip())
    return _read(git, "HEAD").partition("ref: refs/heads/")[2][:500] or None


def path_alias(common: str) -> str:
    return f"git:{common}"


def inode_alias(common: str) -> str | None:
    # git writes `description` once. Its time tells a new repository from a deleted one whose inode it got.
    try:
        status = os.stat(os.path.join(common, "description"))
    except OSError:
        return None
    return f"inode:{status.st_ino}:{status.st_mtime_ns}"


def remote_alias(common: str) -> str | None:
    import re

    remotes = dict(re.findall(_REMOTE, _read(common, "config")))
    url = (remotes.get("origin") or next(iter(remotes.values()), "")).strip().removeprefix("file://")
    if url.startswith("/"):
        return f"remote:{url.rstrip('/').removesuffix('.git')}"
    # The ssh and https forms of an address are one remote; credentials are left out.
    match = None if url.startswith(".") else re.fullmatch(_URL, url)
    return f"remote:{match[1].lower()}/{match[2].rstrip('/').removesuffix('.git')}" if match else None


def has_any_alias(common: str, aliases: set[str]) -> bool:
    if path_alias(common) in aliases or inode_alias(common) in aliases:
        return True
    # Parsing is slow to load, and only a file that holds a remote's last word can give that remote.
    config = _read(common, "config")
    last_words = (alias.rpartition("/")[2] for alias in aliases if alias.startswith("remote:"))
    return any(word in config for word in last_words) and remote_alias(common) in aliases


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""
