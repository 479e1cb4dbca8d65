"""What the machine says about language, time zone and files."""

from __future__ import annotations

import os
from pathlib import Path
from zoneinfo import ZoneInfo

import tzlocal

from memoryd_protocol.common import Language


def language() -> Language:
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if locale.lower().startswith("zh") else "en"


def timezone() -> str:
    try:
        name = tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"
    return name if is_timezone(name) else "UTC"


def is_timezone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return False
    return True


def version_of(path: Path) -> tuple[int, ...]:
    """Changes when the file is written, replaced, made or removed."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns
