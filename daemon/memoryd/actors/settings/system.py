"""What the machine says about language and time zone."""

from __future__ import annotations

import os

import tzlocal

from memoryd_protocol.common import Language
from memoryd_protocol.local.saved_settings import is_timezone


def language() -> Language:
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if locale.lower().startswith("zh") else "en"


def timezone() -> str:
    try:
        name = tzlocal.get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"
    return name if is_timezone(name) else "UTC"
