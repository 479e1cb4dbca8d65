"""Telling whose export a download is, and giving its records their place."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from memoryd_cli.errors import CommandError
from memoryd_cli.importers import logs
from memoryd_cli.importers.services import chatgpt, chats, claude, documents, mem0
from memoryd_cli.importers.services.chats import Holdings
from memoryd_cli.importers.source import Skipped, Source
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.projects import GLOBAL_CHATS
from memoryd_protocol.transfer import MemoryRecord, ProjectRecord, Record

_WHAT = {"chatgpt": "a ChatGPT export", "claude": "a Claude export", "mem0": "a mem0 export"}
_CLAUDES_MEMORY = {"conversations_memory", "project_memories", "memory_files"}
_USERS_NAMED = 10
# A record refuses a value that is out of range.
_MISSHAPEN = (*logs.MISSHAPEN, MemorydError)
_DAMAGED = Skipped("an entry is damaged or of an unknown form")
_GLOBAL = ProjectRecord(id=GLOBAL_CHATS, name="(global chats)")
# A project that is known here, or the directory of any; None for global.
Destination = ProjectRecord | Path | None


def recognise(path: Path, into: Destination, user: str | None) -> list[Source]:
    """All of it is read first, so that a damaged file changes nothing."""
    sources = []
    for service, by_user in _read(path).items():
        held = _of_one_user(path, by_user, user)
        total = len(held.memories) + sum(said.role == "user" for chat in held.chats for said in chat.said)
        projects = [] if isinstance(into, Path) else [into or _GLOBAL]
        sources.append(Source(path, _WHAT[service], _records(service, held, into), total, projects=projects))
    return sources


def _read(path: Path) -> dict[str, dict[str, Holdings]]:
    """By service, and by user where the export names one."""
    found = defaultdict[str, defaultdict[str, Holdings]](lambda: defaultdict(Holdings))
    project_names, claudes_memory, damaged = dict[str, str](), list[dict[str, Any]](), 0

    def attempt(take: Any, item: dict[str, Any], *arguments: Any) -> None:
        try:
            take(item, *arguments)
        except _MISSHAPEN:
            arguments[-1].skipped.append(_DAMAGED)

    for item in documents.items(path):
        try:
            if "mapping" in item and ("current_node" in item or "create_time" in item):
                attempt(chatgpt.take, item, found["chatgpt"][""])
            elif "chat_messages" in item:
                attempt(claude.take, item, found["claude"][(item.get("account") or {}).get("uuid") or ""])
            elif item.keys() & _CLAUDES_MEMORY:
                claudes_memory.append(item)
            elif "prompt_template" in item:
                project_names[item["uuid"]] = item["name"] or item["uuid"]
            else:
                for row in mem0.rows(item):
                    attempt(mem0.take, row, found["mem0"][str(row.get("user_id") or "")])
        except _MISSHAPEN:
            damaged += 1
    for item in claudes_memory:
        attempt(claude.take_memory, item, project_names, found["claude"][str(item.get("account_uuid") or "")])
    if found:
        next(iter(found.values()))[""].skipped += [_DAMAGED] * damaged
    return dict(found)


def _of_one_user(path: Path, by_user: dict[str, Holdings], user: str | None) -> Holdings:
    """A team's export, or an application's, also holds other people's words."""
    users = sorted(filter(None, by_user))
    if (user is None and len(users) > 1) or (user is not None and user not in users):
        listed = ", ".join(users[:_USERS_NAMED]) + ", …" * (len(users) > _USERS_NAMED)
        advice = f"Its users are {listed}. Name yours with --user." if users else "It names no users."
        raise CommandError(f"{path} {f'has no user {user}' if user else 'is of several users'}. {advice}")
    own = [held for name, held in by_user.items() if user is None or name in ("", user)]
    return Holdings(
        [chat for held in own for chat in held.chats],
        [memory for held in own for memory in held.memories],
        [skipped for held in own for skipped in held.skipped],
    )


def _records(service: str, held: Holdings, into: Destination) -> Iterator[Record | Skipped]:
    place: dict[str, Any] = (
        {"cwd": str(into)} if isinstance(into, Path) else {"project": (into or _GLOBAL).id}
    )
    yield from held.skipped
    for memory in _latest(held.memories):
        yield replace(memory, **place) if into else replace(memory, scope="global")
    for turn in chats.turns(service, held.chats):
        yield replace(turn, **place)


def _latest(memories: list[MemoryRecord]) -> list[MemoryRecord]:
    """Of those with one key."""
    in_order = sorted(memories, key=lambda each: each.at.timestamp() if each.at else 0)
    return list({each.key or each.id: each for each in in_order}.values())
