"""Telling that a file has changed, without reading it."""

import os


def of(path: str | os.PathLike[str]) -> tuple[int, ...]:
    """Changes when the file is written, replaced, made or removed."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns
