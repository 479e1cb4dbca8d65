"""Between the injector and the store.

What a session has been shown is a map of marks: `memory:<id>` to a digest of its words, `draft:<id>`, its
`project`, and `revision`, the newest change that it has been told of. An empty mark means that the item was retracted.
"""

from __future__ import annotations

from msgspec import Struct, field

from memoryd_protocol.common import Params
from memoryd_protocol.drafts import Draft
from memoryd_protocol.memories import Memory
from memoryd_protocol.methods import Method
from memoryd_protocol.prompts import GetContext, Section

Marks = dict[str, str]


class Pool(Struct, frozen=True, kw_only=True):
    """The best candidates for a section."""

    memories: list[Memory] = field(default_factory=list)
    # Whether the store holds more than these.
    more: bool = False


class Material(Struct, frozen=True, kw_only=True):
    revision: int
    project: str
    core: Pool
    about_user: Pool


class OpenSections(Params, frozen=True, kw_only=True):
    epoch: int | None = None
    # Of everything outside the store that sections depend on.
    stamp: str
    recompute: bool = False


class Opened(Struct, frozen=True, kw_only=True):
    """The session's sections, or else what to make them from."""

    sections: list[Section] = field(default_factory=list)
    material: Material | None = None


class FreezeSections(OpenSections, frozen=True, kw_only=True):
    sections: list[Section]
    marks: Marks


class News(Struct, frozen=True, kw_only=True):
    """What may have changed for a session since it was last told."""

    cursor: int = 0
    revision: int = 0
    project: str = ""
    shown: Marks = field(default_factory=dict)
    # The memories of `shown` that changed, as they are now.
    changed: list[Memory] = field(default_factory=list)
    # Items of `shown` that no longer exist for this session.
    gone: list[str] = field(default_factory=list)
    # Written or changed since, and of a sort that sections show.
    added: Pool = field(default_factory=Pool)
    instructions: list[Draft] = field(default_factory=list)
    other_drafts: list[Draft] = field(default_factory=list)
    pending_drafts: int = 0


class Deliver(Params, frozen=True, kw_only=True):
    epoch: int | None = None
    cursor: int | None = None
    marks: Marks


OPEN_SECTIONS = Method("prompt.open", "store", OpenSections, Opened)
# False if something that the sections show was withdrawn while they were being made.
FREEZE_SECTIONS = Method("prompt.freeze", "store", FreezeSections, bool)
GET_NEWS = Method("prompt.news", "store", GetContext, News)
# Returns the new cursor.
DELIVER = Method("prompt.deliver", "store", Deliver, int)
