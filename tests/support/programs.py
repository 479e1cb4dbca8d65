"""Programs that the daemon runs as its model."""

import contextlib
from pathlib import Path


def working_in(folder):
    """The ids of the live processes whose working directory is within it."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with contextlib.suppress(OSError):
            if link.readlink().is_relative_to(folder / "run"):
                found.append(int(link.parent.name))
    return found
