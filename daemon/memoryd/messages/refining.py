"""Between the refine actor and the store. Work is a queue of tickets, and a result commits with their removal."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct, field

from memoryd.messages.models import Reach
from memoryd.messages.summarising import Source
from memoryd_protocol.common import Change, Done
from memoryd_protocol.curation import Review, ReviewMemories, Worth
from memoryd_protocol.drafts import Draft
from memoryd_protocol.events import Route
from memoryd_protocol.memories import Memory
from memoryd_protocol.methods import Method
from memoryd_protocol.runs import GetRun

Stage = Literal["extract", "merge", "lessons", "cues"]
Job = Literal[Stage, "curate"]
EPISODE_CHANGED = "episode.changed"
LESSON_DRAFTED = "lesson.drafted"
# The signals of the drafts that refinement makes.
LESSON, REVIEW = "lesson", "review"
# Begins the reason of a hold, before its last day or the event that ends it.
UNTIL = "until "


def failures_key(ticket: int) -> str:
    return f"refine:{ticket}"


class Want(Struct, frozen=True, kw_only=True):
    stages: list[Stage]
    reach: Reach
    scheduled: bool
    # Work that has failed for good is asked for apart.
    degraded: bool = False
    # Tickets that this run has given up on.
    skip: list[int] = field(default_factory=list)


class Target(Struct, frozen=True, kw_only=True):
    """What a result is for, and what must be unchanged for it to count."""

    job: Job
    generation: str
    # The revision of each memory that is judged.
    ids: dict[str, int]
    # By memory.
    tickets: dict[str, int] = field(default_factory=dict)
    # Of an episode's messages or lines.
    marks: list[str] = field(default_factory=list)
    # The fingerprint of each memory and draft that a statement may replace or cover.
    shown: dict[str, int] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return failures_key(next(iter(self.tickets.values())))


class Task(Struct, frozen=True, kw_only=True):
    target: Target
    agents: list[str | None]
    route: Route | None = None
    # Those that are judged; for extraction, those that are already known.
    memories: list[Memory]
    sources: list[Source] = field(default_factory=list)
    # Those of the sources, and the earlier ones that still hold.
    drafts: list[Draft] = field(default_factory=list)
    earlier_drafts: list[Draft] = field(default_factory=list)
    # What each memory said before it was corrected.
    originals: dict[str, str] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)


class Work(Struct, frozen=True, kw_only=True):
    """With neither a task nor idle tickets, nothing is left that can be done now."""

    task: Task | None = None
    # Tickets with nothing to show a model.
    idle: list[int] = field(default_factory=list)
    # Tickets whose text no model may see.
    unrouted: int = 0


class Statement(Struct, frozen=True):
    text: str
    kind: str = "note"
    importance: int = 3
    said_by: str = "assistant"
    about: str = "project"
    cues: list[str] = field(default_factory=list)
    # Once checked: the user's own sentences, and the id of their message. Otherwise both are empty.
    quote: str = ""
    message: str = ""
    replaces: list[str] = field(default_factory=list)
    covers: list[str] = field(default_factory=list)
    until: str = ""
    files: list[str] = field(default_factory=list)
    everywhere: bool = False


class Ruling(Struct, frozen=True):
    verdict: Literal["keep", "merge", "correct", "drop"]
    keep: str = ""
    retire: list[str] = field(default_factory=list)
    text: str = ""
    reason: str = ""


class Judgement(Struct, frozen=True):
    id: str
    verdict: Literal["wrong", "stale", "rewording"]
    text: str = ""
    reason: str = ""


class Cued(Struct, frozen=True):
    id: str
    cues: list[str]


class Rating(Struct, frozen=True):
    id: str
    verdict: Worth
    reason: str = ""
    group: str = ""


class Findings(Struct, frozen=True, kw_only=True):
    """A reply that has passed every check. Each job fills one list."""

    statements: list[Statement] = field(default_factory=list)
    rulings: list[Ruling] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)
    cued: list[Cued] = field(default_factory=list)
    ratings: list[Rating] = field(default_factory=list)


class Outcome(Change, frozen=True, kw_only=True):
    run: str
    target: Target
    findings: Findings


class Setback(Struct, frozen=True, kw_only=True):
    run: str
    target: Target
    reason: str
    # The model answered, twice, with nothing usable.
    unusable: bool


class Idle(Struct, frozen=True):
    tickets: list[int]


class WantReview(Struct, frozen=True):
    request: ReviewMemories
    reach: Reach


NEXT_WORK = Method("refine.next", "store", Want, Work)
SETTLE_IDLE = Method("refine.settle", "store", Idle, Done)
# Returns the tickets that became degraded, since the reply left them out.
COMMIT = Method("refine.commit", "store", Outcome, list[int])
NOTE_SETBACK = Method("refine.setback", "store", Setback, Done)
TO_REVIEW = Method("curate.next", "store", WantReview, Work)
GET_REVIEW = Method("curate.get", "store", GetRun, Review)
