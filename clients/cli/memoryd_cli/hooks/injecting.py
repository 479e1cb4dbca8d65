"""Sections and context for the model.

A host has no system prompt that a hook could replace, so a section is appended when the conversation does not
hold it: at the start, after a compaction, once the daemon is back, or when it has been rebuilt.
"""

from __future__ import annotations

import contextlib
import os
import time
import zlib

from memoryd_cli.hooks.event import Event
from memoryd_cli.hooks.link import Link
from memoryd_protocol import host_limits
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import light_json
from memoryd_protocol.local.home import RUN, create_folders, open_privately

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STATES = f"{RUN}/hooks"
_KEPT_SECONDS = 90 * 86_400
# The daemon reads only the ends of a long message.
_END_CHARS = 2_000


def reply(home: str, event: Event) -> dict[str, object]:
    before = _load(home, event)
    state = _at_start(home, event, before) if event.name == "SessionStart" else dict(before)
    link, texts, answer = Link(home), list[str](), dict[str, object]()
    try:
        texts += _new_sections(link, event, state)
        if event.name == "UserPromptSubmit":
            texts += _context(link, event, state, texts)
        state.pop("offline", None)
    except MemorydError as error:
        if not state.get("offline"):
            answer["systemMessage"] = f"Memory is offline: {error}. See `memoryd doctor`."
        state["offline"] = True
    if texts:
        answer["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": "\n\n".join(texts)}
    if state != before:
        _save(home, event, state)
    return answer


def _new_sections(link: Link, event: Event, state: dict[str, Any]) -> list[str]:
    found = link.call("prompt.sections", {**event.caller, **event.host.limit, "epoch": state.get("epoch")})
    texts = {section["name"]: section["text"] for section in found["sections"] if section["text"]}
    told = state.get("sections", {})
    state["sections"] = {name: zlib.crc32(text.encode()) for name, text in texts.items()}
    return [text for name, text in texts.items() if told.get(name) != state["sections"][name]]


def _context(link: Link, event: Event, state: dict[str, Any], sections: list[str]) -> list[str]:
    text = event.prompt
    ends = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}" if len(text) > 2 * _END_CHARS else text
    context = link.call("prompt.context", {**event.caller, "text": ends, "cursor": state.get("cursor", 0)})
    if sections and not host_limits.fits("\n\n".join([*sections, context["text"]]), **event.host.limit):
        # The cursor stays, so it comes again at the next prompt.
        return []
    state["cursor"] = context["cursor"]
    return [context["text"]] if context["text"] else []


def _at_start(home: str, event: Event, state: dict[str, Any]) -> dict[str, Any]:
    with contextlib.suppress(OSError), os.scandir(os.path.join(home, _STATES)) as files:
        for file in files:
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                os.unlink(file)
    # Both hosts replay what a resumed conversation was told.
    if event.text("source") == "resume":
        return dict(state)
    emptied = event.text("source") in ("compact", "clear")
    return {"epoch": time.time_ns() // 1_000_000 if emptied else state.get("epoch")}


def _load(home: str, event: Event) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError, TypeError), open(_path(home, event), "rb") as file:
        return dict(light_json.loads(file.read()))
    return {}


def _save(home: str, event: Event, state: dict[str, Any]) -> None:
    """Not durably: it holds no text, and without it things are only said again."""
    with contextlib.suppress(OSError):
        create_folders(home, _STATES)
        with open(_path(home, event), "wb", opener=open_privately) as file:
            file.write(light_json.dumps(state))


def _path(home: str, event: Event) -> str:
    return os.path.join(home, _STATES, event.file_name)
