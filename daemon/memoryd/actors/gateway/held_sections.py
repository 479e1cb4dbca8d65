"""The last reply to each session's `prompt.sections`, since a harness asks again at every step.

Only a request or a file can change a session's sections, and never background work. Every request passes through
the gateway, and the files are looked at each time, so a reply from here is never out of date.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from memoryd_protocol.local import conversations, places, switch, versions
from memoryd_protocol.local.home import Home
from memoryd_protocol.prompts import GetSections

_MOST_SESSIONS = 64


class Key(NamedTuple):
    params: GetSections
    changes: int
    files: list[tuple[int, ...]]
    trail: list[str]
    barred: bool


class HeldSections:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._off_list = str(home.off_list)
        self._changes = 0
        self._held: dict[str | None, tuple[Key, Any]] = {}

    def key(self, params: GetSections) -> Key:
        project_file = places.locate(params.cwd).project_file if params.cwd else None
        files = [versions.of(path) for path in (self._off_list, project_file) if path]
        trail = conversations.directories(self._home, params.session) if params.session else []
        return Key(
            params, self._changes, files, trail, switch.is_barred(self._home, params.session, params.cwd)
        )

    def get(self, key: Key) -> Any:
        held_on, result = self._held.get(key.params.session, (None, None))
        return result if held_on == key else None

    def put(self, key: Key, result: Any) -> None:
        if len(self._held) >= _MOST_SESSIONS:
            self._held.clear()
        # Only the store knows where a named project's file is.
        if key.params.session and not key.params.project and key.changes == self._changes:
            self._held[key.params.session] = key, result

    def note_epoch(self, session: str | None, epoch: int | None) -> None:
        if epoch is not None and session in self._held and self._held[session][0].params.epoch != epoch:
            self.drop_all()

    def drop_all(self) -> None:
        self._changes += 1
        self._held.clear()
