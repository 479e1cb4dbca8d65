"""A memory as one entry of a prompt."""

from __future__ import annotations

import hashlib

from memoryd.rules.text.containers import item
from memoryd_protocol.memories import Memory
from memoryd_protocol.sharing import is_note

# Enough to be unique among a lifetime's memories nearly always; a clash gets an error that asks for more.
SHORT_ID = 8


def short(id: str) -> str:
    return id[:SHORT_ID]


def words(memory: Memory) -> str:
    titled = memory.title and not memory.text.lstrip("# ").startswith(memory.title)
    return f"{memory.title}: {memory.text}" if titled else memory.text


def label(memory: Memory) -> str:
    return f"{short(memory.id)}, the repository's note" if is_note(memory) else short(memory.id)


def entry(memory: Memory) -> str:
    return item(label(memory), words(memory))


def mark(memory: Memory) -> str:
    """Changes when what the model would read changes."""
    return hashlib.blake2b(words(memory).encode(), digest_size=4).hexdigest()


def tokens(text: str) -> int:
    """An estimate: about four bytes each, in English as in Chinese."""
    return -(-len(text.encode()) // 4)
