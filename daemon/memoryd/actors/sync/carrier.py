"""What moves the files. Each machine writes only its own, so a carrier never meets a conflict."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Protocol

INDEX = "index"
MACHINE = re.compile(r"[0-9a-f]{16}")
# A shard of a million memories has about 3 MB.
LARGEST_BYTES = 64 * 1024 * 1024


class Carrier(Protocol):
    """Trouble with the target is a `MemorydError`."""

    async def prepare(self) -> None:
        """Once, when the target is added."""

    async def machines(self) -> dict[str, str | None]:
        """Each with the version of all its files, if the carrier knows one."""

    async def files(self, machine: str) -> dict[str, str]:
        """Each with a mark that changes when it does."""

    async def read(self, machine: str, name: str) -> bytes | None: ...

    async def write(self, machine: str, name: str, content: bytes) -> None: ...

    async def publish(self, machine: str, names: Collection[str]) -> None:
        """After the writes. Files with other names go."""

    async def drop(self, machine: str) -> None: ...

    async def purge(self, retractions: str) -> None:
        """Leave nothing on the target of the files that were replaced, if `retractions` is new."""

    async def keep_copies(self, machines: Collection[str]) -> None:
        """Remove from the home whatever is kept there of any other machine's files."""
