"""The names by which clones of one repository know each other, as in the dsh plugin's `repositories.js`."""

from __future__ import annotations

import fnmatch
import glob
import os
import re
from collections.abc import Iterator

from memoryd_protocol.local import repositories

_REMOTE = r'(?m)^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?([^"\r\n]+)'
_URL = r"(?i)(?:([a-z+]+)://)?(?:[^/]*@)?([^/:]+)(?::\d+(?=/))?[:/]+(.+)"
_SSH_SETTING = r"(?im)^[ \t]*(host|match|hostname|include)[ \t=]+([^#\r\n]+)"
# Clones of clones, and ssh files that include others, can form a ring.
_MAX_DEPTH = 4


def aliases(common: str, remote: str | None = None, depth: int = 0) -> list[str]:
    """Of the named remote, or else the main one: where it leads, then how it is written."""
    urls = dict(re.findall(_REMOTE, repositories.read(common, "config")))
    url = urls.get(remote, "") if remote else urls.get("origin") or next(iter(urls.values()), "")
    url = url.strip().removeprefix("file://")
    if url.startswith(("/", ".")):
        root = os.path.dirname(common) if os.path.basename(common) == ".git" else common
        folder = os.path.normpath(os.path.join(root, url))
        return [*_of_source(folder, common, depth), f"remote:{folder.removesuffix('.git')}"]
    # The ssh and https forms of an address are one remote; credentials are left out.
    if not (match := re.fullmatch(_URL, url)):
        return []
    scheme, host, path = match.groups()
    hosts = [_real_host(host), host] if not scheme or "ssh" in scheme else [host]
    path = path.rstrip("/").removesuffix(".git")
    return list(dict.fromkeys(f"remote:{each.lower()}/{path}" for each in hosts))


def names(common: str, depth: int = 0) -> list[str]:
    """What a clone of this repository would have in common with it."""
    return aliases(common, depth=depth) or repositories.own_remote(repositories.inode_alias(common))


def _of_source(folder: str, clone: str, depth: int) -> list[str]:
    found = repositories.find([folder])
    source = found[1] if found else folder
    # One that was made after the clone has only taken the place of its source.
    made, cloned = (repositories.made_at(each) for each in (source, clone))
    return names(source, depth + 1) if depth < _MAX_DEPTH and 0 < made <= cloned else []


def _real_host(host: str) -> str:
    found = next(_host_names(host, os.path.expanduser("~/.ssh/config"), 0), host)
    # GitHub, GitLab and Bitbucket serve ssh on port 443 under these names.
    return re.sub(r"(?i)^(?:alt)?ssh\.(?=.+\.)", "", found.replace("%h", host))


def _host_names(host: str, file: str, depth: int) -> Iterator[str]:
    """Read here because `ssh -G` would run the file's `Match exec` commands at every request."""
    applies = True
    for setting, value in re.findall(_SSH_SETTING, repositories.read(file)):
        keyword, words = setting.lower(), value.replace('"', "").split()
        if keyword in ("host", "match"):
            fitting = [word for word in words if fnmatch.fnmatchcase(host, word.removeprefix("!"))]
            applies = keyword == "host" and bool(fitting) and not any(word[0] == "!" for word in fitting)
        elif applies and keyword == "hostname":
            yield from words[:1]
        elif applies and depth < _MAX_DEPTH:
            for word in words:
                pattern = os.path.join(os.path.expanduser("~/.ssh"), os.path.expanduser(word))
                for included in sorted(glob.glob(pattern)):
                    yield from _host_names(host, included, depth + 1)
