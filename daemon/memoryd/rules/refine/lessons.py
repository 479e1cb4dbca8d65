"""Lessons in fixed words, for when no model judges a correction."""

from __future__ import annotations

from memoryd.messages.refining import Findings, Judgement, Task
from memoryd.rules.summaries.digest import is_chinese
from memoryd.rules.text.containers import one_line
from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.common import Language

_QUOTED_CHARS = 300
_LESSON = Phrase("Corrected: “{now}”, and not “{before}”.", "已更正：应为“{now}”，而不是“{before}”。")


def template(before: str, now: str) -> str:
    language: Language = "zh" if is_chinese(now) else "en"
    return _LESSON(language, before=one_line(before, _QUOTED_CHARS), now=one_line(now, _QUOTED_CHARS))


def by_template(task: Task) -> Findings:
    return Findings(
        judgements=[
            Judgement(memory.id, "stale", template(task.originals[memory.id], memory.text), "by template")
            for memory in task.memories
        ]
    )
