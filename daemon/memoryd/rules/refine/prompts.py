"""What the model is shown for each job of refinement. Stored text goes in as delimited data."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import tzinfo

from memoryd.messages.refining import Task
from memoryd.rules.summaries import language
from memoryd.rules.summaries.plan import both_ends
from memoryd.rules.text import entries, times
from memoryd.rules.text.containers import escape, item, shorten, wrap
from memoryd_protocol.drafts import Draft
from memoryd_protocol.memories import Memory

# A merge must see every word, so longer memories take no part in one.
MERGED_CHARS = 2_000
_QUOTED_CHARS = 600
_HELD_CHARS = 300
_ECHOED_CHARS = 1_000


def prompt(task: Task, zone: tzinfo) -> str:
    def dated(memory: Memory, most: int) -> str:
        label = f"{entries.short(memory.id)}, {times.local_date(memory.at, zone)}"
        return item(label, both_ends(entries.words(memory), most))

    def held(said: Memory | Draft, sort: str) -> str:
        label = f"{entries.short(said.id)}, {sort}, {times.local_date(said.at, zone)}"
        return item(label, shorten(said.text, _HELD_CHARS))

    match task.target.job:
        case "extract":
            known = [
                *(held(each, "rule" if each.pin else each.kind) for each in task.memories),
                *(held(each, f"{each.role}'s {each.signal}") for each in task.earlier_drafts),
            ]
            said = (
                item(
                    ", ".join(filter(None, (each.label, each.name, times.local_date(each.at, zone)))),
                    each.text,
                )
                for each in task.sources
                if each.text
            )
            parts = [
                _data("Held now:", known),
                _data(
                    "This conversation's drafts:",
                    (held(each, f"{each.role}'s {each.signal}") for each in task.drafts),
                ),
                _data("The conversation:", said),
                language.note(task.sources),
            ]
        case "merge":
            parts = [_data("The memories:", (dated(each, 2 * MERGED_CHARS) for each in task.memories))]
        case "lessons":
            parts = [
                _data("The changes:", (_change(each, task.originals[each.id]) for each in task.memories))
            ]
        case "cues" | "curate":
            parts = [
                _data("Existing groups:", (item("group", name) for name in task.groups)),
                _data("The memories:", (dated(each, _QUOTED_CHARS) for each in task.memories)),
            ]
    return "\n".join(filter(None, parts))


def corrective(first_prompt: str, reply: str, fault: str) -> str:
    echoed = wrap("memory-data", escape(shorten(reply, _ECHOED_CHARS)))
    return f"{first_prompt}\nYour last reply was:\n{echoed}\nIt cannot be used: {fault}. Reply again, with JSON alone."


def _change(memory: Memory, original: str) -> str:
    before, now = both_ends(original, _QUOTED_CHARS), both_ends(memory.text, _QUOTED_CHARS)
    label = entries.short(memory.id)
    return f"{item(f'{label}, before', before)}\n{item(f'{label}, now', now)}"


def _data(heading: str, entries: Iterable[str]) -> str:
    body = "\n".join(entries)
    return body and f"{heading}\n{wrap('memory-data', body)}"
