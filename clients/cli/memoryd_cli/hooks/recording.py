"""What was said goes to the spool, so that keeping it never depends on the daemon."""

import time

from memoryd_cli.hooks import link, transcript
from memoryd_cli.hooks.event import Event
from memoryd_protocol.local import light_json, spool
from memoryd_protocol.local.switch import is_off

_TURN = b"turn.end "


def record(home: str, event: Event) -> None:
    if event.name == "SessionStart" or is_off(home, event.cwd):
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
        spool.put(home, b"session.end " + light_json.dumps(_stamped(event)))
    elif text := _summary(event):
        spool.put(home, b"compaction.end " + light_json.dumps(_stamped(event) | {"text": text}))
    link.wake(home)


def _begin_turn(home: str, event: Event) -> None:
    if event.prompt:
        turn = _stamped(event) | {"messages": [{"role": "user", "text": event.prompt}]}
        turn["transcript_offset"] = transcript.length(event.text("transcript_path"))
        spool.hold(home, event.file_name, _TURN + light_json.dumps(turn))


def _complete_turn(home: str, event: Event) -> None:
    if not (answer := event.text("last_assistant_message").strip()):
        return
    held = spool.held(home, event.file_name)
    now = _stamped(event)
    begun = light_json.loads(held.removeprefix(_TURN)) if held else {}
    said = [*begun.get("messages", ()), {"role": "assistant", "text": answer}]
    turn = now | begun | {"at": now["at"], "messages": said}
    if isinstance(offset := turn.pop("transcript_offset", None), int):
        turn["tools"] = transcript.tools_used(event.text("transcript_path"), offset)
    spool.hold(home, event.file_name, _TURN + light_json.dumps(turn))


def _summary(event: Event) -> str:
    """Claude Code passes on the model's whole reply, which begins with its notes to itself."""
    reply = event.text("compact_summary").rpartition("</analysis>")[2].strip()
    return reply.removeprefix("<summary>").removesuffix("</summary>").strip()


def _stamped(event: Event) -> dict[str, object]:
    seconds, millis = divmod(seq := time.time_ns() // 1_000_000, 1_000)
    at = time.strftime(f"%Y-%m-%dT%H:%M:%S.{millis:03d}Z", time.gmtime(seconds))
    return {**event.caller, "seq": seq, "at": at}
