"""What was said goes to the spool, so that keeping it never depends on the daemon."""

import json
import os
import time

from memoryd_cli.hooks import link, transcript
from memoryd_cli.hooks.event import Event
from memoryd_protocol import spool
from memoryd_protocol.home import OFF_LIST

_TURN = b"turn.end "


def record(home: str, event: Event) -> None:
    if event.name == "SessionStart" or _is_off(home, event.cwd):
        return
    if event.name == "Stop":
        _complete_turn(home, event)
    if event.name != "PostCompact":
        # At a prompt or at the end, this is a turn that was interrupted.
        spool.release(home, event.file_name)
    if event.name == "UserPromptSubmit":
        _begin_turn(home, event)
        return
    if event.name == "SessionEnd":
        spool.put(home, b"session.end " + _encode(_stamped(event)))
    elif text := _summary(event):
        spool.put(home, b"compaction.end " + _encode(_stamped(event) | {"text": text}))
    link.wake(home)


def _is_off(home: str, cwd: str) -> bool:
    if not os.path.exists(os.path.join(home, OFF_LIST)):
        return False
    from memoryd_protocol.home import Home
    from memoryd_protocol.places import is_off

    return is_off(Home(home), cwd)


def _begin_turn(home: str, event: Event) -> None:
    if event.prompt:
        turn = _stamped(event) | {"messages": [{"role": "user", "text": event.prompt}]}
        turn["transcript_offset"] = transcript.length(event.text("transcript_path"))
        spool.hold(home, event.file_name, _TURN + _encode(turn))


def _complete_turn(home: str, event: Event) -> None:
    if not (answer := event.text("last_assistant_message").strip()):
        return
    held = spool.held(home, event.file_name)
    now = _stamped(event)
    begun = json.loads(held.removeprefix(_TURN)) if held else {}
    said = [*begun.get("messages", ()), {"role": "assistant", "text": answer}]
    turn = now | begun | {"at": now["at"], "messages": said}
    if isinstance(offset := turn.pop("transcript_offset", None), int):
        turn["tools"] = transcript.tools_used(event.text("transcript_path"), offset)
    spool.hold(home, event.file_name, _TURN + _encode(turn))


def _summary(event: Event) -> str:
    """Claude Code passes on the model's whole reply, which begins with its notes to itself."""
    reply = event.text("compact_summary").rpartition("</analysis>")[2].strip()
    return reply.removeprefix("<summary>").removesuffix("</summary>").strip()


def _stamped(event: Event) -> dict[str, object]:
    seconds, millis = divmod(seq := time.time_ns() // 1_000_000, 1_000)
    at = time.strftime(f"%Y-%m-%dT%H:%M:%S.{millis:03d}Z", time.gmtime(seconds))
    return {**event.caller, "seq": seq, "at": at}


def _encode(body: object) -> bytes:
    return json.dumps(body).encode()
