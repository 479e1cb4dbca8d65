"""Making an oversized turn fit. What goes is taken from the middle, and a mark says how much it was."""

from __future__ import annotations

import re
from typing import Any

from memoryd_protocol import codec

MAX_MESSAGE_CHARS = 100_000
# Leaves room in a request for what surrounds the event.
MAX_EVENT_BYTES = 6 * 1024 * 1024
SHORTEST_CUT_CHARS = 1_000
RECORDING_METHODS = ("turn.record", "event.record")

_MARK = re.compile(r"\n\[… (\d{1,3}(?:,\d{3}){0,4}) characters cut …\]\n")
# Lines that the cut passes through go too, since the end of a secret cannot be recognised alone.
_LINE_CHARS = 200
_MARK_CHARS = 50


def cut(text: str, most: int = MAX_MESSAGE_CHARS) -> str:
    if len(text) <= most:
        return text
    whole = (most - _MARK_CHARS) // 2 - _LINE_CHARS
    head = text[:whole] + text[whole : whole + _LINE_CHARS].rpartition("\n")[0]
    tail = text[-whole - _LINE_CHARS : -whole].partition("\n")[2] + text[-whole:]
    gone = text[len(head) : -len(tail)]
    earlier = sum(int(each[1].replace(",", "")) - len(each[0]) for each in _MARK.finditer(gone))
    return f"{head}\n[… {len(gone) + earlier:,} characters cut …]\n{tail}"


def fitted_event(event: Any) -> Any:
    """Within `MAX_EVENT_BYTES`: early steps go, long texts are cut, then messages go. It may be misshapen."""
    if not isinstance(event, dict) or _fits(event):
        return event
    if isinstance(steps := event.get("steps"), list) and len(codec.dumps(steps)) > MAX_EVENT_BYTES // 2:
        return fitted_event(event | {"steps": steps[len(steps) // 2 + 1 :]})
    messages = event.get("messages")
    if not isinstance(messages, list) or not all(isinstance(each, dict) for each in messages):
        return _with_text_cut(event, MAX_MESSAGE_CHARS)
    for most in (MAX_MESSAGE_CHARS, 30_000, 10_000, 3_000, SHORTEST_CUT_CHARS):
        messages = [_with_text_cut(each, most) for each in messages]
        if _fits(shorter := event | {"messages": messages}):
            return shorter
    kept = len(messages) // 2
    while kept > 1 and not _fits(shorter):
        kept //= 2
        gap = {"role": "assistant", "text": f"[… {len(messages) - 2 * kept:,} messages cut …]"}
        shorter = event | {"messages": [*messages[:kept], gap, *messages[-kept:]]}
    return shorter


def fitted_message(message: bytes) -> bytes:
    """The same for `<topic> <JSON>`."""
    topic, event = codec.decode_topic(message)
    codec.check_depth(event)
    return codec.encode_topic(topic, fitted_event(event))


def fitted_request(request: bytes) -> bytes:
    """One over the limit has its turns cut, if it records any. Raises `too_large` if that is not enough."""
    if len(request) > codec.MAX_REQUEST_BYTES and any(
        f'"{name}"'.encode() in request for name in RECORDING_METHODS
    ):
        envelope = codec.loads(request)
        codec.check_depth(envelope)
        _, method, params = codec.parse_request(envelope)
        if method in RECORDING_METHODS:
            if "event" in params:
                params["event"] = fitted_event(params["event"])
            if isinstance(params.get("turns"), list):
                params["turns"] = list(map(fitted_event, params["turns"]))
            request = codec.dumps(envelope)
    codec.check_size(request)
    return request


def _fits(event: dict[str, Any]) -> bool:
    return len(codec.dumps(event)) <= MAX_EVENT_BYTES


def _with_text_cut(holder: dict[str, Any], most: int) -> dict[str, Any]:
    return holder | {"text": cut(text, most)} if isinstance(text := holder.get("text"), str) else holder
