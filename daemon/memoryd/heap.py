"""Keeping glibc's heap as small as what is in use. With another C library, these do nothing."""

from __future__ import annotations

import ctypes

import trio

_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "gnu_get_libc_version")
_M_ARENA_MAX = -8
_TRIM_SECONDS = 5.0


def share_among_threads() -> None:
    """Each thread would get an arena of its own, and each keeps what a large request once needed."""
    if _IS_GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


async def keep_trimming() -> None:
    """By itself, glibc gives back only the free pages above the last one in use."""
    while _IS_GLIBC:
        await trio.sleep(_TRIM_SECONDS)
        _LIBC.malloc_trim(0)
