"""The home's record of each lent program. It is no setting, so that no request can name a program to run."""

from __future__ import annotations

from pathlib import Path

import msgspec

from memoryd_protocol.errors import MemorydError
from memoryd_protocol.lending import LentProgram
from memoryd_protocol.local.home import Home, write_atomically


def file(home: Home, agent: str) -> Path:
    return home.root / f"lent-{agent}.json"


def read(home: Home, agent: str) -> LentProgram | None:
    try:
        return msgspec.json.decode(file(home, agent).read_bytes(), type=LentProgram)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise MemorydError("storage", f"{file(home, agent)} cannot be read: {error}") from error


def write(home: Home, program: LentProgram) -> None:
    home.create()
    write_atomically(file(home, program.agent), msgspec.json.format(msgspec.json.encode(program)))
