"""Which of the user's instructions a conversation is told, when there is no room for all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from memoryd.rules.text import analysis, sameness
from memoryd.rules.text.patterns import compiled
from memoryd_protocol.drafts import Draft

# In UTF-8, which follows tokens more closely than characters do, and is how Codex counts its limit.
ROOM_BYTES = 3_200
_LABEL_BYTES = 26
_MOST_REPEATS = 3
# Breaking a ban costs more than missing a taste.
_BAN = compiled(r"\b(?:never|don'?t|do not|must|stop|no)\b|不要|不许|不准|不能|禁止|必须|永远|别")


def by_worth(instructions: Sequence[Draft], room: int = ROOM_BYTES) -> list[Draft]:
    """Those that fit, oldest first. Age does not count: a rule that has stood for long is no less meant."""
    terms = {each.id: set(analysis.terms(each.text)) for each in instructions}
    holders = Counter(term for held in terms.values() for term in held)

    def worth(draft: Draft) -> float:
        # One of many that are worded alike says less than one that stands alone.
        own = sum(analysis.word_weight(term) / holders[term] for term in terms[draft.id])
        distinct = own / (sameness.words(terms[draft.id]) or 1)
        return min(draft.count, _MOST_REPEATS) + distinct + 0.3 * bool(_BAN.search(draft.text))

    chosen = []
    for draft in sorted(instructions, key=lambda draft: (worth(draft), draft.at), reverse=True):
        if (size := len(draft.text.encode()) + _LABEL_BYTES) <= room:
            chosen.append(draft)
            room -= size
    return sorted(chosen, key=lambda draft: draft.at)
