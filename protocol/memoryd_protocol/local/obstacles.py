"""What keeps a daemon from serving a home, in the same words from every client. As light as `home`."""

from __future__ import annotations

import errno
import os
import sys

from memoryd_protocol.local.home import NOTICES_SOCKET, RUN, create_folders, open_privately

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_protocol.local.home import StrPath

_LONGEST_SOCKET_PATH = 103 if sys.platform == "darwin" else 107
# More than SQLite's side files and a few lines of the log need.
_PROBE_BYTES = 128 * 1024


def too_long(root: StrPath) -> str | None:
    excess = len(os.fsencode(os.path.join(root, NOTICES_SOCKET))) - _LONGEST_SOCKET_PATH
    if excess <= 0:
        return None
    return (
        f"the path {os.fspath(root)} is too long for a socket, by {excess} bytes; set a shorter MEMORYD_HOME"
    )


def unwritable(root: StrPath) -> str | None:
    """Creates the home and tries it, since quotas and reserved blocks make the figures mislead."""
    try:
        create_folders(root)
        for folder in (root, os.path.join(root, RUN)):
            path = os.path.join(folder, f".probe-{os.urandom(6).hex()}")
            with open(path, "xb", opener=open_privately) as probe:
                os.unlink(path)
                probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return f"cannot write to {os.fspath(root)}: {cause(error)}"
    return None


def to_starting(root: StrPath) -> str | None:
    """A client asks before it starts a daemon, which could not even log why it failed."""
    return too_long(root) or unwritable(root)


def cause(error: OSError) -> str:
    return "the disk is full" if error.errno == errno.ENOSPC else error.strerror or str(error)
