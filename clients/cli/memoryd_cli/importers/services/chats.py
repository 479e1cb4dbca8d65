"""What the chat services share: a conversation is a tree, of which one branch counts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memoryd_cli.importers.source import Skipped
from memoryd_protocol.events import Role
from memoryd_protocol.transfer import EventRecord, MemoryRecord, MessageRecord


class Said(NamedTuple):
    role: Role
    text: str
    at: datetime
    id: str


class Chat(NamedTuple):
    id: str
    began: datetime
    said: list[Said]


@dataclass
class Holdings:
    """What an export has of one user."""

    chats: list[Chat] = field(default_factory=list)
    memories: list[MemoryRecord] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def moment(value: Any) -> datetime | None:
    """From seconds or ISO 8601. A time with no zone is in UTC."""
    if not value:
        return None
    if not isinstance(value, str):
        # ChatGPT gives some in milliseconds.
        return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    at = datetime.fromisoformat(value)
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def branch(leaf: str | None, parents: Mapping[str, str | None]) -> list[str]:
    """From the root. The other branches are what the user edited away, or had answered again."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def turns(agent: str, chats: Iterable[Chat]) -> Iterator[EventRecord]:
    """Oldest first. A chat that was branched into a new one starts with copies, which count once."""
    seen = set[Said]()
    for chat in sorted(chats, key=lambda each: (each.began, each.id)):
        seq = 0
        for turn in _split(chat.said):
            seq = max(seq + 1, round(turn[0].at.timestamp() * 1000))
            if not seen.issuperset(turn):
                seen.update(turn)
                yield EventRecord(
                    agent=agent,
                    session=f"{agent}:{chat.id}",
                    seq=seq,
                    at=max(each.at for each in turn),
                    messages=[
                        MessageRecord(role=each.role, text=each.text, ref=each.id or None) for each in turn
                    ],
                )


def _split(said: list[Said]) -> list[list[Said]]:
    split: list[list[Said]] = []
    for each in said:
        if each.role == "user" or not split:
            split.append([])
        split[-1].append(each)
    return split
