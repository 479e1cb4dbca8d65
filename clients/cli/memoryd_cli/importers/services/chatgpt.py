"""ChatGPT's export. Beside what the user saw, a conversation holds hidden context, reasoning and tools' traffic."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from memoryd_cli.importers.services.chats import Chat, Holdings, Said, branch, moment
from memoryd_cli.importers.source import Skipped, stable_id
from memoryd_protocol.markdown_splitting import within_limit
from memoryd_protocol.transfer import MemoryRecord

# Citations and widgets stand between characters of a private range, and older citations in brackets.
_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201')
_MARKUP = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]*†[^【】]*】")
_INSTRUCTIONS = {"about_user_message": "About the user", "about_model_message": "How to answer"}
_NUMBERING = re.compile(r"^\d+\. (?:\[[\d-]+\]\.? )?", re.M)


def take(conversation: dict[str, Any], into: Holdings) -> None:
    if conversation.get("is_do_not_remember") or conversation.get("is_temporary_chat"):
        into.skipped.append(Skipped("the conversation is marked as not to be remembered"))
        return
    nodes = conversation["mapping"]
    times = {id: moment((node.get("message") or {}).get("create_time")) for id, node in nodes.items()}
    began = at = moment(conversation.get("create_time")) or min(filter(None, times.values()))
    parents = {id: node.get("parent") for id, node in nodes.items()}
    if (leaf := conversation.get("current_node")) not in nodes:
        leaves = nodes.keys() - parents.values()
        leaf = max((id for id in reversed(nodes) if id in leaves), key=lambda id: times[id] or began)
    said = []
    for id in branch(leaf, parents):
        if message := nodes[id].get("message"):
            at = times[id] or at
            into.memories += _context(message, at)
            if text := _visible_text(message):
                said.append(Said(message["author"]["role"], text, at, id))
    name = conversation.get("conversation_id") or conversation.get("id")
    into.chats.append(Chat(name or stable_id(conversation.get("title"), began), began, said))


def _visible_text(message: dict[str, Any]) -> str:
    role, content, about = message["author"]["role"], message.get("content") or {}, _metadata(message)
    if (
        role not in ("user", "assistant")
        or message.get("recipient") not in (None, "all")
        or content.get("content_type", "text") not in ("text", "multimodal_text")
        or about.get("is_visually_hidden_from_conversation")
        or about.get("is_user_system_message")
    ):
        return ""
    # Of the parts that are no strings, only speech has words.
    parts = (each.get("text") if isinstance(each, dict) else each for each in content.get("parts") or ())
    text = "\n".join(filter(None, parts))
    return (_MARKUP.sub("", _ENTITY.sub(r"\1", text)) if role == "assistant" else text).strip()


def _metadata(message: dict[str, Any]) -> dict[str, Any]:
    return message.get("metadata") or {}


def _context(message: dict[str, Any], at: datetime) -> Iterator[MemoryRecord]:
    """The custom instructions and saved memories, as they stood then. The key lets the latest prevail."""
    written = _metadata(message).get("user_context_message_data") or {}
    saved = _NUMBERING.sub("- ", (message.get("content") or {}).get("model_set_context") or "")
    texts = {title: written.get(name) or "" for name, title in _INSTRUCTIONS.items()}
    for title, whole in (texts | {"Saved memories": saved}).items():
        for n, text in enumerate(within_limit(whole)):
            yield MemoryRecord(
                id=stable_id("chatgpt", title, text),
                key=f"chatgpt/{title}/{n}",
                title=title,
                text=text,
                kind="preference" if title == "How to answer" else "fact",
                epistemic="observed" if title in texts else "inferred",
                about_user=title in texts,
                group="ChatGPT",
                at=at,
            )
