"""What the store sees of a change: no injected or machine-made text, no excess length, no secrets."""

from __future__ import annotations

from typing import Any

from msgspec.structs import asdict, replace

from memoryd.rules.secrets.masking import masked
from memoryd.rules.text.containers import strip_injected
from memoryd_protocol import machine_text
from memoryd_protocol.common import Change
from memoryd_protocol.cutting import cut
from memoryd_protocol.events import Compaction, Event, RecordEvent, RecordTurns, Topic, Turn, parse_event
from memoryd_protocol.transfer import ImportRecords


class Events(Change, frozen=True):
    """`turn.record` and `event.record` in one form."""

    topic: Topic
    events: list[Event]


def admitted(change: Change) -> Change:
    """Masking comes last: it is the slow step, and the others can join the halves of a secret."""
    if isinstance(change, RecordTurns):
        change = _as_events(change, "turn.end", list(change.turns))
    elif isinstance(change, RecordEvent):
        change = _as_events(change, change.topic, [parse_event(change.topic, change.event)])
    elif isinstance(change, ImportRecords):
        change = replace(change, records=list(map(_trimmed_record, change.records)))
    return masked(change)


def _as_events(change: Change, topic: Topic, events: list[Event]) -> Events:
    sender = {name: getattr(change, name) for name in Change.__struct_fields__}
    return Events(topic, list(map(_trimmed, events)), **sender)


def _trimmed(event: Event) -> Event:
    if isinstance(event, Turn):
        return replace(
            event,
            messages=[replace(each, text=_kept(each.text, each.role)) for each in event.messages],
            steps=[replace(each, **_trimmed_step(asdict(each))) for each in event.steps],
        )
    return replace(event, text=_kept(event.text)) if isinstance(event, Compaction) else event


def _trimmed_record(record: dict[str, Any]) -> dict[str, Any]:
    """It is not checked yet, since a bad one is only skipped. One with a digest has been through here before."""
    if isinstance(steps := record.get("steps"), list):
        record = record | {"steps": [_trimmed_step(each) for each in steps if isinstance(each, dict)]}
    if not isinstance(messages := record.get("messages"), list) or record.get("digest"):
        return record
    whole = [each for each in messages if isinstance(each, dict) and isinstance(each.get("text"), str)]
    return record | {"messages": [each | {"text": _kept(each["text"], each.get("role"))} for each in whole]}


def _trimmed_step(step: dict[str, Any]) -> dict[str, Any]:
    texts = ("said", "command", "file", "error")
    return step | {name: _kept(text) for name in texts if isinstance(text := step.get(name), str)}


def _kept(text: str, role: object = None) -> str:
    text = strip_injected(text)
    return cut((machine_text.removed(text) if role == "user" else text).strip())
