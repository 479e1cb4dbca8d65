"""Whether a model's statement rests on the user's own words. The model's say-so is not enough."""

from __future__ import annotations

import re
from collections.abc import Sequence

from memoryd.messages.summarising import Source
from memoryd.rules.text import analysis, sameness

_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")
_QUOTE_CHARS = 600


def cited(quote: str, text: str, sources: Sequence[Source]) -> tuple[Source, str] | None:
    """The user's last message that has `quote`, and the whole sentences around it, which must bear on `text`."""
    if not quote.strip() or len(quote) > _QUOTE_CHARS or not _terms(quote) & _terms(text):
        return None
    pattern = re.compile(r"\s+".join(map(re.escape, quote.split())), re.IGNORECASE)
    for source in reversed(sources):
        if source.label == "user" and (found := pattern.search(source.text)):
            ends = [each.end() for each in _SENTENCE_END.finditer(source.text)]
            start = max((end for end in ends if end <= found.start()), default=0)
            stop = min((end for end in ends if end >= found.end()), default=None)
            return source, source.text[start:stop].strip()
    return None


def echoes_paste(text: str, own_words: str, sources: Sequence[Source]) -> bool:
    """The model is shown no paste, but the assistant may have retold one."""
    terms, own = _terms(text), _terms(own_words)
    pasted = _terms("\n".join(source.pasted for source in sources))
    return sameness.words(terms & pasted - own) > sameness.words(terms & own)


def _terms(text: str) -> set[str]:
    return set(filter(analysis.word_weight, analysis.terms(text)))
