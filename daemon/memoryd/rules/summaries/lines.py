"""The lines of a summary made by rules. They are read back, so a summary needs no state but its text."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.common import Language

Act = Literal["asked", "decided", "corrected", "stressed", "found", "reported", "said", "ended"]

MAX_SPEAKER = 40

_VERBS: dict[Act, Phrase] = {
    "asked": Phrase("asked", "提出"),
    "decided": Phrase("decided", "决定"),
    "corrected": Phrase("corrected", "纠正"),
    "stressed": Phrase("stressed", "强调"),
    "found": Phrase("found", "发现"),
    "reported": Phrase("reported", "汇报"),
    "said": Phrase("said", "说"),
    "ended": Phrase("concluded", "最后说"),
}
_ROLES = {"user": Phrase("User", "用户"), "assistant": Phrase("Assistant", "助手")}
_ACT_OF = {verb: act for act, phrase in _VERBS.items() for verb in phrase}
_ROLE_OF = {name: role for role, phrase in _ROLES.items() for name in phrase}
_LINE = re.compile(rf"- ([^:：]{{1,{MAX_SPEAKER}}}?) ?({'|'.join(_ACT_OF)})(?:: |：)(.+)")


class Line(NamedTuple):
    # A role or a name.
    speaker: str
    act: Act
    text: str

    def render(self, language: Language) -> str:
        who = _ROLES[self.speaker](language) if self.speaker in _ROLES else self.speaker
        verb = _VERBS[self.act](language)
        return f"- {who}{verb}：{self.text}" if language == "zh" else f"- {who} {verb}: {self.text}"


def parse(text: str) -> Line | None:
    found = _LINE.fullmatch(text)
    return Line(_ROLE_OF.get(found[1], found[1]), _ACT_OF[found[2]], found[3]) if found else None


def language_of(text: str) -> Language | None:
    """The language of the labels in `text`, if it has any."""
    for row in text.split("\n"):
        if found := _LINE.fullmatch(row):
            return "en" if found[2].isascii() else "zh"
    return None
