"""The one line that shows the user what memory did. It is for a terminal or a page, never for the model."""

from __future__ import annotations

from memoryd.messages.control import Config
from memoryd.messages.prompting import ANNOUNCED, Marks, News
from memoryd.rules.secrets.redaction import redact
from memoryd.rules.summaries.digest import is_chinese
from memoryd.rules.text import analysis
from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.common import Language

_QUOTED_COLUMNS = 56
_READ_CHARS = 2_000
_RECALLED_FOR = ("relevant", "changed", "rule", "open_work")

_LEARNED = Phrase("learned {what}", "记下了{what}")
_REPLACING = Phrase("{new}, replacing {old}", "{new}，取代{old}")
_RETIRED = Phrase("retired {what}", "作废了{what}")
_RECALLED = Phrase("recalled {what}", "想起了{what}")
_AND_MORE = Phrase("{first} and {count} more", "{first}，另有 {count} 条")
_NOTES = Phrase("{count} note{s}", " {count} 条记忆")
_BETWEEN = Phrase("; ", "；")


def render(news: News, told: Marks, config: Config, message: str) -> tuple[str, Marks]:
    """Often empty. `told` is what the context of the same reply shows."""
    if not (done := news.done):
        return "", {}
    recalled = _recalled(news, told)
    language = _language(config, message or " ".join([*(new for new, _ in done.learned), *recalled]))
    parts = []
    if done.learned:
        new, old = done.learned[0]
        first = _REPLACING(language, new=_quoted(new), old=_quoted(old)) if old else _quoted(new)
        parts.append(_LEARNED(language, what=_some(first, len(done.learned), language)))
    if done.retired:
        # With no words: they may be just what the user wanted gone.
        parts.append(_RETIRED(language, what=_some("", done.retired, language)))
    if count := len(recalled) + done.in_sections:
        first = _quoted(recalled[0]) if recalled else ""
        parts.append(_RECALLED(language, what=_some(first, count, language)))
    return (f"memoryd: {_BETWEEN(language).join(parts)}", {ANNOUNCED: done.mark}) if parts else ("", {})


def _recalled(news: News, told: Marks) -> list[str]:
    """What bears on the message comes first."""
    learned = news.learned
    quotes = (*learned.bearing, *learned.changes, *learned.rules, *learned.open_work)
    texts = {each.id: each.text for each in news.relevant} | {each.id: each.text for each in quotes}
    return [text for id, text in texts.items() if told.get(f"why:{id}") in _RECALLED_FOR]


def _language(config: Config, words: str) -> Language:
    """A service's locale says little about its user."""
    return "zh" if config.settings.language == "auto" and is_chinese(words[:_READ_CHARS]) else config.language


def _some(first: str, count: int, language: Language) -> str:
    if not first:
        return _NOTES(language, count=count, s="s" * (count > 1))
    return _AND_MORE(language, first=first, count=count - 1) if count > 1 else first


def _quoted(text: str) -> str:
    """Masked before it is cut, since half a secret is no longer recognised."""
    printable = "".join(each for each in text[:_READ_CHARS] if each.isprintable() or each.isspace())
    kept, columns = "", 0
    for character in " ".join(redact(printable).split()).rstrip(".。"):
        if (columns := columns + 1 + analysis.is_unspaced(character)) > _QUOTED_COLUMNS:
            return f"“{kept.rstrip()}…”"
        kept += character
    return f"“{kept}”"
