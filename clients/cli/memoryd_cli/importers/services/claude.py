"""Claude's export: conversations, and the memory that Claude wrote from them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from memoryd_cli.importers import logs
from memoryd_cli.importers.services.chats import Chat, Holdings, Said, branch, moment
from memoryd_cli.importers.source import stable_id
from memoryd_protocol import markdown_splitting
from memoryd_protocol.events import Role
from memoryd_protocol.markdown_splitting import NAME_CHARS
from memoryd_protocol.transfer import MemoryRecord

_ROLES: dict[str, Role] = {"human": "user", "user": "user", "assistant": "assistant"}
_ATTACHED_CHARS = 20_000
# In older exports, reasoning and artifacts are inside the text, as is a notice in place of each other block.
_NOT_SAID = re.compile(
    r"<(antThinking|antArtifact)\b.*?(?:</\1>|\Z)"
    r"|```\nThis block is not supported on your current device yet\.\n```",
    re.S,
)
_HEADING = re.compile(r"^(?:#+ +(.+)|\*{1,2}([^*\n]+)\*{1,2})[ \t]*$", re.M)


def take(conversation: dict[str, Any], into: Holdings) -> None:
    if not (messages := conversation["chat_messages"]):
        return
    began = at = moment(conversation.get("created_at")) or moment(messages[0]["created_at"])
    if began is None or at is None:
        raise ValueError("no time")
    said = []
    for message in _last_branch(messages, conversation.get("current_leaf_message_uuid"), began):
        at = moment(message.get("created_at")) or at
        if (role := _ROLES.get(message["sender"])) and (text := _text(message, role)):
            said.append(Said(role, text, at, message.get("uuid") or ""))
    into.chats.append(Chat(conversation["uuid"], began, said))


def _last_branch(messages: list[dict[str, Any]], leaf: str | None, began: datetime) -> list[dict[str, Any]]:
    by_id = {each.get("uuid", ""): each for each in messages}
    parents = {id: each.get("parent_message_uuid") for id, each in by_id.items()}
    # Older exports name no parents.
    if not any(parent in by_id for parent in parents.values()):
        return messages
    if leaf not in by_id:
        leaves = by_id.keys() - parents.values()
        ends = (id for id in reversed(by_id) if id in leaves)
        leaf = max(ends, key=lambda id: moment(by_id[id].get("created_at")) or began)
    return [by_id[id] for id in branch(leaf, parents)]


def _text(message: dict[str, Any], role: Role) -> str:
    # `text` is a flattened copy of the blocks.
    text = "\n\n".join(logs.texts(message.get("content") or message.get("text") or ""))
    if role == "assistant":
        return _NOT_SAID.sub("", text).strip()
    return "\n\n".join([text, *_quoted(message.get("attachments") or [])]).strip()


def _quoted(attachments: list[dict[str, Any]]) -> Iterator[str]:
    """As a quotation, which can be searched and is never taken for the user's words."""
    texts = (f"{each.get('file_name') or ''}\n{each.get('extracted_content') or ''}" for each in attachments)
    text = "\n\n".join(filter(None, map(str.strip, texts)))
    if len(text) > _ATTACHED_CHARS:
        # Not inside a word, which may be a secret that only its whole form gives away.
        text = text[:_ATTACHED_CHARS].rstrip("".join(map(chr, range(33, 127)))) + "…"
    if text:
        yield "\n".join(f"> {line}" for line in text.splitlines())


def take_memory(memory: dict[str, Any], project_names: Mapping[str, str], into: Holdings) -> None:
    """Claude rewrites it as a whole, so a section has a key by which its next wording replaces it."""
    pages: list[tuple[str, str | None, datetime | None]] = [("", memory.get("conversations_memory"), None)]
    pages += [(f"projects/{id}", text, None) for id, text in (memory.get("project_memories") or {}).items()]
    pages += [
        (each["path"].strip("/"), each.get("content"), moment(each.get("updated_at")))
        for each in memory.get("memory_files") or ()
    ]
    for path, page, at in pages:
        project = path.split("/")[1] if path.startswith("projects/") else None
        about = f"In the Claude project {project_names.get(project, project)}: " if project else ""
        for heading, section in _sections(markdown_splitting.front_matter(page or "")[1]).items():
            for n, text in enumerate(markdown_splitting.within_limit(section)):
                key = f"claude/{stable_id(path, heading, n)}"
                into.memories.append(
                    MemoryRecord(
                        id=stable_id(key, text),
                        key=key,
                        title=(heading or path.rpartition("/")[2].removesuffix(".md"))[:NAME_CHARS],
                        text=about + text,
                        kind="knowledge" if project else "fact",
                        epistemic="inferred",
                        group="Claude",
                        at=at,
                    )
                )


def _sections(page: str) -> dict[str, str]:
    sections, heading, start = defaultdict[str, str](str), "", 0
    for found in _HEADING.finditer(page):
        sections[heading] += page[start : found.start()]
        heading, start = (found[1] or found[2]).strip(), found.end()
    sections[heading] += page[start:]
    return sections
