"""What a process's environment says about its use of memory."""

import os


def process_is_off() -> bool:
    return os.environ.get("MEMORYD_OFF", "") not in ("", "0")


def may_autostart() -> bool:
    return os.environ.get("MEMORYD_AUTOSTART") != "0"
