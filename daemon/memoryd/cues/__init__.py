"""The words by which rules read a conversation, as data. Each table of the TOML files is one cue:

    about      what it means
    words      whole words, between spaces; `_` stands for a space
    patterns   regular expressions; `<NAME>` stands for another cue, and a line break for nothing
    yes, no    texts that it must and must not be found in, which a test checks

Case is ignored, and `'` matches both apostrophes. A pattern sees one sentence, so keep its repeats bounded.
"""

from __future__ import annotations

import re
import tomllib
from functools import cache
from importlib import resources
from typing import Any

_RIVALS, _SHORTHAND, _SYNONYMS = "rivals.toml", "shorthand.toml", "synonyms.toml"


@cache
def tables() -> dict[str, Any]:
    files = (each for each in resources.files(__name__).iterdir() if each.name.endswith(".toml"))
    return {
        name: cue
        for each in files
        if each.name not in (_RIVALS, _SHORTHAND, _SYNONYMS)
        for name, cue in _read(each.name).items()
    }


def rivals(name: str) -> list[list[str]]:
    return [row.split() for row in _read(_RIVALS)[name]]


def synonyms() -> list[list[str]]:
    groups = ";".join(_read(_SYNONYMS).values()).split(";")
    return [[word.replace("_", " ") for word in group.split()] for group in groups]


def source(name: str) -> str:
    cue = tables()[name]
    words = cue.get("words", "").split()
    spaced = "|".join(word.replace("_", " ") for word in words if word.isascii())
    choices = [rf"(?<![a-z])(?:{spaced})(?![a-z])"] * bool(spaced) + [
        word for word in words if not word.isascii()
    ]
    joined = "|".join([*choices, *cue.get("patterns", ())])
    for word, short in _read(_SHORTHAND).items():
        joined = re.sub(
            rf"(?<![a-z]){word}(?![a-z?])|(?<=\\b){word}(?![a-z?])", f"(?:{'|'.join([word, *short])})", joined
        )
    return re.sub(r"<([A-Z_]+)>", lambda other: f"(?:{source(other[1].lower())})", joined)


@cache
def _read(file: str) -> dict[str, Any]:
    return tomllib.loads((resources.files(__name__) / file).read_text("utf-8"))
