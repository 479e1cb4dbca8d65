"""Where everything lives. Standard library only."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedWriter
from pathlib import Path


class Home:
    """The data directory: `root` if given, else `$MEMORYD_HOME`, else the XDG default."""

    def __init__(self, root: str | os.PathLike[str] | None = None) -> None:
        data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
        self.root = (
            Path(root or os.environ.get("MEMORYD_HOME") or Path(data, "memoryd")).expanduser().absolute()
        )
        self.database = self.root / "memory.db"
        self.config = self.root / "config.toml"
        self.soul = self.root / "soul.md"
        self.user = self.root / "user.md"
        self.off_list = self.root / "off.json"
        self.spool = self.root / "spool"
        self.rejected = self.spool / "rejected"
        self.backups = self.root / "backups"
        self.run = self.root / "run"
        self.lock = self.run / "daemon.lock"
        self.log = self.run / "daemon.log"
        self.rpc_socket = self.run / "rpc.sock"
        self.events_socket = self.run / "events.sock"
        self.notices_socket = self.run / "notices.sock"

    def create(self) -> None:
        for folder in (self.root, self.spool, self.run):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    with writing_atomically(path, mode) as file:
        file.write(content)


@contextmanager
def writing_atomically(path: Path, mode: int = 0o600) -> Iterator[BufferedWriter]:
    """After a crash, `path` holds either its old content or all of the new. A symlink is followed."""
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
