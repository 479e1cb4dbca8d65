"""The Python library: `Client`, and `AsyncClient` for trio."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memoryd_protocol.errors import MemorydError, OfflineError

if TYPE_CHECKING:
    from memoryd_client._sync import Client
    from memoryd_client._trio import AsyncClient

__all__ = ["AsyncClient", "Client", "MemorydError", "OfflineError"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that a synchronous program never pays for trio.
    if name == "Client":
        from memoryd_client._sync import Client

        return Client
    if name == "AsyncClient":
        from memoryd_client._trio import AsyncClient

        return AsyncClient
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
