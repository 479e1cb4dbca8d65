"""The language that a model is asked to write in, and whether it did."""

from __future__ import annotations

import re
from collections.abc import Sequence

from memoryd.messages.summarising import Source, Task
from memoryd.rules.summaries import plan
from memoryd.rules.summaries.digest import is_chinese
from memoryd.rules.text.analysis import is_unspaced

_NAMES_A_LANGUAGE = re.compile("chinese|english|中文|汉语|英文|英语", re.IGNORECASE)
_MIXED = "The user writes in two languages. Write each statement in the one in which it was said."
_CLAUSE_END = re.compile(r"[\n:：。？！]")
# Fewer characters are a name or a quoted word, and fewer words are a label.
_LEAST_CHARACTERS, _LEAST_WORDS = 4, 5


def note(sources: Sequence[Source]) -> str:
    texts = [text[:500] for text in plan.own_words(sources)[:200]]
    if is_mixed(texts):
        return _MIXED
    return (
        "Write in Chinese (用中文写)."
        if is_chinese("\n".join(texts))
        else "Write in the language of the material."
    )


def has_drifted(task: Task, reply: str, instructions: str | None) -> bool:
    """Only plain drift counts. Material in both languages may be summarised in either."""
    if _NAMES_A_LANGUAGE.search(instructions or task.template or ""):
        return False
    material = [plan.both_ends(text, plan.MESSAGE_CHARS) for text in plan.own_words(task.sources)]
    material += filter(None, [task.previous])
    if is_chinese(reply):
        return not any(map(_speaks_chinese, material))
    words = sum(word.isascii() and word.isalpha() for word in reply.replace(".", " ").split())
    is_english = words >= _LEAST_WORDS and 2 * _characters(reply) < words
    return is_english and is_chinese("\n".join(material))


def is_mixed(texts: Sequence[str]) -> bool:
    clauses = (clause for text in texts for clause in _CLAUSE_END.split(text))
    return any(map(_speaks_chinese, texts)) and any(map(is_english_prose, clauses))


def is_english_prose(text: str) -> bool:
    return len(text.split()) >= _LEAST_WORDS and not _characters(text)


def _speaks_chinese(text: str) -> bool:
    """Also if it is one line before a long English log."""
    clauses = _CLAUSE_END.split(text)
    return is_chinese(text) or any(
        is_chinese(each) and _characters(each) >= _LEAST_CHARACTERS for each in clauses
    )


def _characters(text: str) -> int:
    return sum(map(is_unspaced, text))
