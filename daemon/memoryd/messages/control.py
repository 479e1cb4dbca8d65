"""Configuration and health."""

from __future__ import annotations

from zoneinfo import ZoneInfo

from msgspec import Struct

from memoryd_protocol.common import Done, Language, Params
from memoryd_protocol.methods import Method
from memoryd_protocol.settings import Settings
from memoryd_protocol.status import ActorStatus, Counts


class Config(Struct, frozen=True, kw_only=True):
    """The settings in force, with `auto` resolved."""

    # Grows with each change, so that a copy which arrives late never replaces a newer one.
    revision: int = 0
    settings: Settings
    language: Language = "en"
    timezone: str = "UTC"
    # Whether `config.toml` gives peak hours, even the same as the default ones.
    has_own_peak_hours: bool = False
    # With its secrets masked.
    soul: str = ""
    has_user_file: bool = False

    @property
    def points_to_user_file(self) -> bool:
        return self.has_user_file and self.settings.prompt.identity

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


# The supervisor's notice that every actor has started.
STARTED = "actors.started"
# The supervisor's notice that an actor is back after a crash, so that work which failed with it is tried again.
RESTARTED = "actor.restarted"
# Published by time-sync when the time jumps, or trust in it changes.
CLOCK_CHANGED = "clock.changed"

GET_CONFIG = Method("config.get", "settings", Params, Config)
# Looks at the files now, and returns once every actor has been told of a change.
REFRESH_CONFIG = Method("config.refresh", "settings", Params, Done)
LIST_ACTORS = Method("actor.list", "supervisor", Params, dict[str, ActorStatus])
COUNT = Method("store.count", "store", Params, Counts)
# Passes through the writer, so that the watchdog also notices a stuck commit.
PING = Method("store.ping", "store", Params, Done)
# Every actor answers these two.
RECONFIGURE = Method("actor.reconfigure", "", Config, Done)
HEALTH = Method("actor.health", "", Params, list[str])
