"""The changes that connect an agent or disconnect it, worked out before any is made."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memoryd_protocol.home import write_atomically

Action = Literal["create", "update", "delete"]


@dataclass(frozen=True)
class Change:
    """`None` stands for a file that does not exist."""

    path: Path
    before: bytes | None
    after: bytes | None

    @property
    def action(self) -> Action:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    def apply(self) -> None:
        # A link is the user's, as into a repository of dotfiles, and stays.
        target = Path(os.path.realpath(self.path))
        if self.after is None:
            target.unlink()
        elif self.before is None:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, self.after, 0o644)
        else:
            mode = stat.S_IMODE(target.stat().st_mode)
            write_atomically(target, self.after, mode)
            target.chmod(mode)  # The umask may have narrowed it.


@dataclass(frozen=True)
class Plan:
    # In an order that leaves the agent working if only the first few are made.
    changes: list[Change]
    warnings: list[str]
    # What the person must agree to first.
    question: str | None


def content_of(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
