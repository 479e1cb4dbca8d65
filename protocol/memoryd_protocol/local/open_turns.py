"""Turns that have begun, in `spool/open/`. As light as `home`.

A hook sees a prompt before the host has accepted it, and another hook may yet block it. So it holds the prompt with
`unconfirmed`, which says where the host's transcript stood, and the prompt is kept only with a sign that the model
got it: the end of that turn, or its line in the transcript.
"""

from __future__ import annotations

import contextlib
import os
import time

from memoryd_protocol.local import conversations, light_json, spool, switch, transcripts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memoryd_protocol.local.home import StrPath

TOPIC = b"turn.end "


def load(home: StrPath, name: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, TypeError):
        return dict(light_json.loads((spool.held(home, name) or b"{}").removeprefix(TOPIC)))
    return {}


def hold(home: StrPath, name: str, turn: dict[str, Any]) -> None:
    spool.hold(home, name, TOPIC + light_json.dumps(turn))


def reached_model(turn: dict[str, Any]) -> bool:
    where = turn.get("unconfirmed")
    return not where or transcripts.has_prompt(
        where["transcript"], where["offset"], turn["messages"][0]["text"], where.get("dialect", "")
    )


def close(home: StrPath, name: str, *, with_steps: bool = True) -> None:
    """For a turn that was interrupted or abandoned. Does nothing if none is held under that name."""
    try:
        is_real = reached_model(turn := load(home, name))
        if is_real and with_steps and turn.get("unconfirmed") and switch.pause_end(home) is None:
            with contextlib.suppress(OSError):
                _add_steps(home, name, turn)
    except (LookupError, TypeError):
        # No hook's, so the daemon judges it.
        is_real = True
    (spool.release if is_real else spool.drop)(home, name)


def _add_steps(home: StrPath, name: str, turn: dict[str, Any]) -> None:
    where = turn["unconfirmed"]
    end = transcripts.length(where["transcript"])
    steps = transcripts.steps(
        where["transcript"], where["offset"], turn["cwd"], where.get("dialect", ""), ended=False
    )
    # Its end may have come, or an erasure, while the transcript was being read.
    if load(home, name) == turn:
        conversations.note_published(home, turn["session"], where["id"], turn["seq"], end)
        if steps:
            hold(home, name, turn | {"steps": steps})


def close_older_than(home: StrPath, seconds: float) -> None:
    for path in spool.open_files(home):
        with contextlib.suppress(FileNotFoundError):
            if not seconds or time.time() - os.stat(path).st_mtime >= seconds:
                close(home, os.path.basename(path))
