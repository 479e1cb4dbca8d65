"""What identifies a git repository, read from git's files directly. As light as `home`."""

from __future__ import annotations

import os
from collections.abc import Iterator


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
            git = os.path.join(root, read(git).removeprefix("gitdir:").strip())
        if os.path.exists(os.path.join(git, "HEAD")):
            yield root, os.path.realpath(os.path.join(git, read(git, "commondir")))


def branch(cwd: str) -> str | None:
    """None outside a repository, and on a detached head."""
    if not (found := find(upwards(cwd))):
        return None
    git = os.path.join(found[0], ".git")
    if os.path.isfile(git):
        git = os.path.join(found[0], read(git).removeprefix("gitdir:").strip())
    return read(git, "HEAD").partition("ref: refs/heads/")[2][:500] or None


def path_alias(common: str) -> str:
    return f"git:{common}"


def inode_alias(common: str) -> str | None:
    # git writes `description` once. Its time tells a new repository from a deleted one whose inode it got.
    try:
        status = os.stat(os.path.join(common, "description"))
    except OSError:
        return None
    return f"inode:{status.st_ino}:{status.st_mtime_ns}"


def made_at(common: str) -> int:
    """In nanoseconds; 0 if it is not known."""
    return int((inode_alias(common) or "0").rpartition(":")[2])


def own_remote(inode: str | None) -> list[str]:
    """How its local clones know a repository that has no remote."""
    return [f"remote:{inode}"] if inode else []


def read(*path: str) -> str:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="replace") as file:
            return file.read().strip()
    except OSError:
        return ""
