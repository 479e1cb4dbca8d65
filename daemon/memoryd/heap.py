"""Keeping glibc's heap as small as what is in use. With another C library, these do nothing."""

from __future__ import annotations

import ctypes

import trio

_LIBC = ctypes.CDLL(None)
_IS_GLIBC = hasattr(_LIBC, "gnu_get_libc_version")
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_LARGE_BYTES = 128 * 1024
_TRIM_SECONDS = 5.0


def configure() -> None:
    if _IS_GLIBC:
        # Each thread would get an arena of its own, and each keeps what a large request once needed.
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        # Left alone, this threshold rises. Large blocks then leave holes in the heap, and small ones scatter into them.
        _LIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)


async def keep_trimming() -> None:
    """By itself, glibc gives back only the free pages above the last one in use."""
    while _IS_GLIBC:
        await trio.sleep(_TRIM_SECONDS)
        _LIBC.malloc_trim(0)
