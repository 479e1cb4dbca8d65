"""The one selector: which memories a prompt has room for. Budgets apply here and nowhere in the store."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from memoryd.messages.prompting import Material, Pool
from memoryd.rules.entries import cost
from memoryd.rules.sameness import canonical
from memoryd_protocol.memories import Memory
from memoryd_protocol.settings import PromptSettings

Budget = Literal["user", "core"]


@dataclass
class Choice:
    chars: int
    chosen: list[Memory] = field(default_factory=list)
    used: int = 0
    # Whether something was left out for lack of room.
    more: bool = False


def is_core(memory: Memory, settings: PromptSettings) -> bool:
    """Whether it has a claim on the core section or the user's."""
    if not settings.core or memory.state != "active" or memory.hidden:
        return False
    if "pin" in memory.deliberate:
        return memory.pin == "core"
    return (memory.pin == "core" or memory.about_user) and memory.importance >= settings.min_importance


def select(material: Material, settings: PromptSettings) -> dict[Budget, Choice]:
    taken: set[str] = set()

    def core(pool: Pool, chars: int) -> Choice:
        claims = [memory for memory in pool.memories if is_core(memory, settings)]
        ranked = sorted(claims, key=lambda memory: (memory.importance, memory.heat, memory.at), reverse=True)
        return fill(ranked, Choice(chars, more=pool.more and bool(claims)), taken)

    user = core(material.about_user, min(settings.user_chars, settings.core_chars))
    return {
        "user": user,
        "core": core(material.core, min(settings.memory_chars, settings.core_chars - user.used)),
    }


def fill(ranked: Iterable[Memory], choice: Choice, taken: set[str]) -> Choice:
    """What does not fit is skipped whole, and later ones are still tried. `taken` keeps any text from repeating."""
    for memory in ranked:
        if (text := canonical(memory.text)) in taken:
            continue
        if choice.used + (price := cost(memory)) > choice.chars:
            choice.more = True
            continue
        choice.chosen.append(memory)
        choice.used += price
        taken.add(text)
    return choice
