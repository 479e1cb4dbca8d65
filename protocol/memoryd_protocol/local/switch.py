"""Where memory is switched off: in a process, or in a project. As light as `home`.

Clients need this before they spool, with no daemon to ask. The dsh plugin's `places.js` follows the same rules.
"""

from __future__ import annotations

import os

from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import light_json, repositories
from memoryd_protocol.local.home import OFF_LIST

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_protocol.local.home import StrPath


def process_is_off() -> bool:
    return os.environ.get("MEMORYD_OFF", "") not in ("", "0")


def may_autostart() -> bool:
    return os.environ.get("MEMORYD_AUTOSTART") != "0"


def folder_alias(folder: StrPath) -> str:
    return f"dir:{os.fspath(folder)}"


def switched_off(home: StrPath) -> set[str]:
    """The aliases of the projects in which nothing may be recorded or injected."""
    path = os.path.join(home, OFF_LIST)
    try:
        with open(path, encoding="utf-8") as file:
            aliases = set(light_json.loads(file.read().encode()))
        if not all(isinstance(alias, str) for alias in aliases):
            raise ValueError("one of them is not text")
        return aliases
    except FileNotFoundError:
        return set()
    except (ValueError, TypeError) as error:
        problem = f"{path} must hold a JSON list of project aliases; mend or remove it ({error})"
        raise MemorydError("storage", problem) from error


def is_off(home: StrPath, cwd: str | None) -> bool:
    """Switching a folder off covers everything below it."""
    if not cwd or not (off := switched_off(home)):
        return False
    folders = repositories.upwards(cwd)
    if not off.isdisjoint(map(folder_alias, folders)):
        return True
    found = repositories.find(folders)
    return found is not None and repositories.has_any_alias(found[1], off)
