"""Summaries with no model: what was asked, decided and found, and how it ended, in the speakers' words."""

from __future__ import annotations

import re
from collections.abc import Sequence

from memoryd.rules.summaries import lines as digest_lines
from memoryd.rules.summaries.lines import Line
from memoryd.rules.summaries.picking import Message, pick, sentences, slight
from memoryd.rules.summaries.worth import rank, repeats, substance, topics
from memoryd.rules.text.containers import shorten
from memoryd_protocol.common import Language

MAX_TITLE = 60
MAX_TEXT = 1_400
# What a model's earlier summary may keep, however much is new.
_PROSE_SHARE = 900
_MAX_SAID = 8

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_HAN = re.compile("[\u3400-\u9fff]")
_KANA = re.compile("[\u3040-\u30ff]")
_LATIN = re.compile("[!-~]+")
_WORD = re.compile(r"[(\"']?[A-Za-z][a-z']*[,.:;!?)\"]*")
_LEAD_IN = re.compile(
    r"(?:(?:hi|hey|hello|ok(?:ay)?|so|well|yeah|oh|wow|thanks|please|(?:can|could|would) you)\b[,!.]? "
    r"|(?:你好|您好|好的)[，,！!]|请问|请(?![求假客])|麻烦你?|帮我|帮忙)*",
    re.IGNORECASE,
)


def digest(previous: str, messages: Sequence[Message], *, however_slight: bool = False) -> tuple[str, str]:
    """The title and text of a stretch, from its summary so far and its new (role, name, text) messages."""
    rows = [(row, digest_lines.parse(row)) for row in previous.strip().split("\n")]
    prose = "\n".join(row for row, line in rows if not line).strip()
    lines = [line for _, line in rows if line]
    if new := pick(messages) or (slight(messages) if however_slight and not previous else []):
        lines = [line._replace(act="reported") if line.act == "ended" else line for line in lines] + new
    spoken = " ".join([prose, *(line.text for line in lines)])
    language = digest_lines.language_of(previous) or ("zh" if is_chinese(spoken) else "en")
    kept = _select(lines, language, MAX_TEXT - min(len(prose), _PROSE_SHARE) - 2, has_opening=bool(prose))
    body = "\n".join(line.render(language) for line in kept)
    prose = _trim(prose, MAX_TEXT - len(body) - 2)
    return _title(prose, kept), f"{prose}\n\n{body}".strip()


def is_chinese(text: str) -> bool:
    """Code, paths and identifiers count for neither language."""
    prose = _CODE.sub(" ", text)
    characters = len(_HAN.findall(prose))
    words = sum(1 for token in _LATIN.findall(prose) if _WORD.fullmatch(token))
    return characters > words and characters > 4 * len(_KANA.findall(prose))


def _select(lines: list[Line], language: Language, room: int, *, has_opening: bool) -> list[Line]:
    """The opening and the ending, then the most telling. Of equals the earlier stays."""
    ends = {len(lines) - 1} if lines and lines[-1].act != "said" else set()
    if lines and not has_opening:
        ends |= {0, next((index for index, line in enumerate(lines[:3]) if line.act == "asked"), 0)}
    order = sorted(range(len(lines)), key=lambda index: (index not in ends, -rank(lines[index])))
    kept: dict[int, frozenset[str]] = {}
    said = 0
    for index in order:
        line = lines[index]
        size = len(line.render(language)) + 1
        if size > room or (line.act == "said" and said >= _MAX_SAID):
            continue
        words = topics(line.text)
        # A change of mind is worded much like the decision that it overturns.
        if index in ends or not any(
            words == other if line.act in ("decided", "corrected", "stressed") else repeats(words, other)
            for other in kept.values()
        ):
            kept[index] = words
            room -= size
            said += line.act == "said"
    return [lines[index] for index in sorted(kept)]


def _trim(prose: str, room: int) -> str:
    if len(prose) <= room:
        return prose
    end = max(prose.rfind(mark, room // 2, room) for mark in ("\n", ". ", "。"))
    cut = prose[: end + 1].rstrip() if end > 0 else shorten(prose, room)
    # An open fence would swallow the lines that follow.
    return cut.rpartition("```")[0].rstrip() if cut.count("```") % 2 else cut


def _title(prose: str, lines: list[Line]) -> str:
    if prose:
        parts = sentences(prose) or [" ".join(prose.split())]
    elif lines:
        asked = [line for line in lines[:3] if line.act == "asked"]
        chatting = lines[0].speaker not in ("user", "assistant")
        source = asked[0] if asked else max(lines, key=rank) if chatting else lines[0]
        parts = sentences(source.text) or [source.text]
    else:
        return ""
    text = next((part for part in parts if substance(part) >= 3), parts[0])
    lead_in = _LEAD_IN.match(text)
    text = (text[lead_in.end() if lead_in else 0 :] or text).rstrip(".。!！:：").strip() or text
    if text.split()[0].isalpha() and text.split()[0].islower() and lead_in and lead_in[0]:
        text = text[0].upper() + text[1:]
    if len(text) <= MAX_TITLE:
        return text
    clause = max(text.rfind(mark, MAX_TITLE // 2, MAX_TITLE + 1) for mark in (", ", "，", "；", " - "))
    if clause > 0:
        return text[:clause]
    space = text.rfind(" ", MAX_TITLE // 2, MAX_TITLE)
    return text[:space] + "…" if space > 0 else shorten(text, MAX_TITLE)
