"""Leaving whole sections out, for a host that takes only so much."""

from __future__ import annotations

from msgspec.structs import replace

from memoryd.messages.prompting import Marks
from memoryd_protocol import host_limits
from memoryd_protocol.receipts import Receipt

# What the user wrote or pinned comes before what the model can recall by itself.
_KEPT_FIRST = (
    "protocol",
    "custom",
    "base",
    "core",
    "date",
    "soul",
    "user",
    "knowledge",
    "last_time",
    "index",
)
_SECTION_OF_PLACE = {"user": "core", "applied": "knowledge"}
_SECTION_OF_MARK = {"date": "date", "session": "last_time"}


def fitted(
    receipt: Receipt, marks: Marks, max_chars: int | None, max_bytes: int | None
) -> tuple[Receipt, Marks]:
    """What is left out does not count as shown, so it can still come as context."""
    texts = {section.name.removeprefix("memory:"): section.text for section in receipt.sections}
    kept: list[str] = []
    for name in filter(texts.get, _KEPT_FIRST):
        joined = "\n\n".join(texts[each] for each in (*kept, name))
        if host_limits.fits(joined, max_chars, max_bytes):
            kept.append(name)
    dropped = {name for name, text in texts.items() if text and name not in kept}
    lines = [
        replace(line, included=False, why="host_limit")
        if line.included and _SECTION_OF_PLACE.get(line.place, line.place) in dropped
        else line
        for line in receipt.lines
    ]
    unseen = {line.id for line in lines if line.why == "host_limit"} - {
        line.id for line in lines if line.included
    }
    sections = [
        replace(section, text="") if name in dropped else section
        for name, section in zip(texts, receipt.sections, strict=True)
    ]
    seen = {
        item: mark
        for item, mark in marks.items()
        if item.partition(":")[2] not in unseen
        and _SECTION_OF_MARK.get(item.partition(":")[0]) not in dropped
    }
    return replace(receipt, sections=sections, lines=lines), seen
