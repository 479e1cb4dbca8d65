"""Which of the user's instructions a conversation is told, when there is no room for all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from memoryd.messages.prompting import Quote
from memoryd.rules.text import analysis, sameness
from memoryd.rules.text.patterns import compiled

# In UTF-8, which follows tokens more closely than characters do, and is how Codex counts its limit.
ROOM_BYTES = 3_200
_LABEL_BYTES = 32
_MOST_REPEATS = 3
# Breaking a ban costs more than missing a taste.
_BAN = compiled(r"\b(?:never|don'?t|do not|must|stop|no)\b|不要|不许|不准|不能|禁止|必须|永远|别")


def by_worth(instructions: Sequence[Quote], room: int = ROOM_BYTES) -> list[Quote]:
    """Those that fit, oldest first. Age does not count: a rule that has stood for long is no less meant."""
    terms = {each.id: set(analysis.terms(each.text)) for each in instructions}
    holders = Counter(term for held in terms.values() for term in held)

    def worth(rule: Quote) -> float:
        # One of many that are worded alike says less than one that stands alone.
        own = sum(analysis.word_weight(term) / holders[term] for term in terms[rule.id])
        distinct = own / (sameness.words(terms[rule.id]) or 1)
        return min(rule.count, _MOST_REPEATS) + distinct + 0.3 * bool(_BAN.search(rule.text))

    chosen = []
    for rule in sorted(instructions, key=lambda rule: (worth(rule), rule.at), reverse=True):
        if (size := len(rule.text.encode()) + _LABEL_BYTES) <= room:
            chosen.append(rule)
            room -= size
    return sorted(chosen, key=lambda rule: rule.at)
