"""Cutting a sentence into clauses, and telling which of them state something."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from memoryd.rules.text.patterns import cue, has

Mood = Literal["states", "task", "question", "talk"]

_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”|「[^「」]*」|`[^`]*`')
_RUN_ON_WORDS = 9
_COUNTED = re.compile(r"\d+ ?[^\W\d]")
_CJK = re.compile(r"[\u4e00-\u9fff]")
_LATIN_WORD = re.compile(r"[^\W\u4e00-\u9fff]+")
_BREAK = re.compile(
    r"[,;](?!\d) *|[，；] *| [-–—] |——|(?<=[\u4e00-\u9fff]) +(?=[\u4e00-\u9fff])| (?=so (?:can|please|let))"
)
_FILE = re.compile(
    r"(?<![\w/.:@-])(?:[\w.@-]+/)*+(?:[\w-][\w.-]*\.(?:[cm]?[jt]sx?|py|go|rs|rb|java|kts?|swift|dart|[ch](?:pp)?|cs|php|vue"
    r"|svelte|s?css|html|sql|sh|md|ya?ml|toml|\w*json|xml|ini|cfg|conf|lock|pro|proto|tf|gradle|csv|txt|exs?|plist|prisma)"
    r"|Makefile|Dockerfile|\.env[\w.]*)(?![\w/])",
    re.ASCII,
)
_NOT_FILES = ("node.js", "next.js", "vue.js", "nuxt.js", "three.js", "chart.js", "d3.js", "day.js", "nest.js")


class Clause(NamedTuple):
    start: int
    end: int
    mood: Mood


def of(sentence: str) -> list[Clause]:
    plain = unquoted(sentence)
    gaps = [gap.span() for gap in _BREAK.finditer(plain)]
    if not gaps and plain.count(" ") >= _RUN_ON_WORDS:
        gaps = [gap.span() for gap in cue("run_on").finditer(plain)]
    edges = [0, *(edge for gap in gaps for edge in gap), len(plain)]
    spans = [(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True) if start < end]
    return [Clause(start, end, _mood(plain[start:end], sentence[start:end])) for start, end in spans]


def files_in(text: str) -> list[str]:
    return [name for name in dict.fromkeys(_FILE.findall(text)) if name.lower() not in _NOT_FILES]


def is_small_talk(text: str) -> bool:
    """A dog may be a pet, or what the product is about. A number says that it is work."""
    return has("life", unquoted(text)) and not has("technical", text) and not _COUNTED.search(text)


def _mood(plain: str, clause: str) -> Mood:
    if not weight(clause) or is_small_talk(clause):
        return "talk"
    if has("question", plain):
        return "question"
    return "task" if has("task", plain.lstrip("-*•0123456789.)、 ")) else "states"


def weight(text: str) -> int:
    """Count what `text` says beyond filler: two for a word, one for a Chinese character."""
    text = cue("filler").sub(" ", text)
    return 2 * len(_LATIN_WORD.findall(text)) + len(_CJK.findall(text))


def unquoted(sentence: str) -> str:
    """Blank out quoted words, which are mentioned rather than meant; positions do not move."""
    return _QUOTED.sub(lambda match: "_" * len(match[0]), sentence)
