"""The answer to "where did we leave off?"."""

from __future__ import annotations

from memoryd.messages.control import Config
from memoryd.messages.prompting import LastTime
from memoryd.rules.text import entries
from memoryd.rules.text.containers import escape, one_line, shorten, wrap
from memoryd.rules.text.phrases import Phrase

_LEAST_QUOTE_CHARS = 20

_HEADING = Phrase("Last time in this project ({when}):", "本项目上一次对话（{when}）：")
_ASKED = Phrase("Asked: ", "提问：")
_ENDED = Phrase("Ended: ", "结果：")
_FILES = Phrase("Files: ", "文件：")


def render(last: LastTime, config: Config) -> str:
    language = config.language
    when = f"{last.at.astimezone(config.zone):%Y-%m-%d %H:%M}"
    where = [escape(one_line(each, 30)) for each in (last.agent, last.branch) if each]
    heading = _HEADING(language, when=", ".join([when, *where]))
    if last.episode:
        quotes = [(f"[{entries.short(last.episode.id)}] ", entries.words(last.episode))]
    else:
        parts = (_ASKED, last.asked), (_ENDED, last.ended), (_FILES, ", ".join(last.files))
        quotes = [(label(language), text) for label, text in parts if text]
    frame = f"{heading}\n{wrap('memory-data', '')}"
    room = config.settings.prompt.last_time_chars - len(frame) - sum(len(label) + 1 for label, _ in quotes)
    if not quotes or room < _LEAST_QUOTE_CHARS * len(quotes):
        return ""
    lines = []
    for position, (label, text) in enumerate(quotes):
        # What a short quote leaves over goes to the later ones.
        quote = shorten(escape(" ".join(text.split())), room // (len(quotes) - position))
        room -= len(quote)
        lines.append(label + quote)
    return "\n".join([heading, wrap("memory-data", "\n".join(lines))])
