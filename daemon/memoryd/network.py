"""The way out to the network, for the actors that use it."""

from __future__ import annotations

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import httpx


def new_client(url: str, headers: dict[str, str]) -> httpx.AsyncClient:
    """Run in a thread, because the import and the certificates would stall every actor."""
    import httpx

    # Plain HTTP is a server nearby, and a proxy would see its key.
    remote = url.startswith("https:")
    transport = httpx.AsyncHTTPTransport(verify=remote, proxy=_proxy(url) if remote else None)
    return httpx.AsyncClient(timeout=None, trust_env=False, transport=transport, headers=headers)


def _proxy(url: str) -> str | None:
    """Left to itself, httpx fails on any proxy variable that it cannot read, even one that does not apply."""
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    if not (proxy := proxies.get("https") or proxies.get("all")) or proxy_bypass(urlsplit(url).netloc):
        return None
    # GNOME writes `socks://`.
    return proxy.replace("socks://", "socks5://", 1) if "://" in proxy else f"http://{proxy}"
