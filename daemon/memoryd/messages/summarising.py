"""Between the summarizer and the store. A task is read from the store, and its result commits with the watermark."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from memoryd.messages.models import Reach
from memoryd_protocol.common import Change, Done, Params
from memoryd_protocol.events import Route
from memoryd_protocol.memories import Level
from memoryd_protocol.methods import Method
from memoryd_protocol.recall import Hit
from memoryd_protocol.timeline import SummariseSession

Mode = Literal["llm", "rules"]
# Published by the gateway, with the caller, when a project's memory is used.
USED = "memory.used"


class Want(Struct, frozen=True, kw_only=True):
    reach: Reach
    scheduled: bool
    # The newest message when the run began. Later ones make no work for it, or it would never end while turns come.
    last_message: int
    # For scheduled work: where memory was used, since only those projects are rolled up.
    users: list[Params] = field(default_factory=list)
    # Only this session, and with `full` all of it.
    session: str | None = None
    full: bool = False
    # Keys of tasks that this run has given up on.
    skip: list[str] = field(default_factory=list)
    run: str | None = None


class Source(Struct, frozen=True, kw_only=True):
    """A message, labelled by its role; or an episode, labelled by its period or title."""

    id: str
    label: str
    name: str | None = None
    # Of a user's message, their own words.
    text: str
    pasted: str = ""
    at: datetime


class Target(Struct, frozen=True, kw_only=True):
    """The episode to write, and what must be unchanged for the result to count."""

    key: str
    generation: str
    project: str
    session: str | None = None
    level: Level
    bucket: str | None = None
    agents: list[str | None]
    # The episode so far.
    id: str | None = None
    version: int | None = None
    # Each source's id, with an episode's version.
    ids: dict[str, int]


class Task(Struct, frozen=True, kw_only=True):
    target: Target
    sources: list[Source]
    previous: str = ""
    mode: Mode
    # It only rewrites what rules made, so rules are no fallback.
    improving: bool = False
    # A model will read the messages behind the episode, so there must be one even where rules find little.
    is_extracted: bool = False
    route: Route | None = None
    template: str = ""


class Summary(Change, frozen=True, kw_only=True):
    run: str
    target: Target
    title: str
    text: str
    mode: Mode


class Failure(Struct, frozen=True):
    key: str


LAST_MESSAGE = Method("summary.last_message", "store", Params, int)
NEXT_TASKS = Method("summary.next", "store", Want, list[Task])
# Returns the episode; none if the result came too late, or there was nothing to say.
COMMIT = Method("summary.commit", "store", Summary, list[Hit])
NOTE_FAILURE = Method("attempt.failed", "store", Failure, Done)
STORE_OWN = Method("summary.store", "store", SummariseSession, Hit)
