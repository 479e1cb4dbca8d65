"""The text that follows a call of a tool."""

from __future__ import annotations

from memoryd.messages.control import Config
from memoryd.messages.prompting import Marks, Moment, Note
from memoryd.rules.prompt.context import NOTES
from memoryd.rules.text import entries, times
from memoryd.rules.text.containers import item, one_line, shorten, wrap
from memoryd.rules.text.phrases import Phrase

_LEAST_CHARS = 100
_SOLVED = Phrase("This error was met before. What was learned then:", "以前遇到过这个错误，当时的经验：")
_ON_FILES = Phrase(
    "Notes on these files. Newest first; where two differ, the newer holds:",
    "关于这些文件的笔记（由新到旧，有出入时以较新的为准）：",
)
_RECALLED_FIX = Phrase("memoryd: recalled how this error was solved", "memoryd：想起了这个错误的解决办法")
_RECALLED_NOTES = Phrase("memoryd: recalled notes on {file}", "memoryd：想起了关于 {file} 的笔记")


def render(moment: Moment, config: Config) -> tuple[str, Marks]:
    """What there is no room for comes when the file is next opened."""
    settings = config.settings.recall
    room, lines, marks = settings.auto_chars, [], Marks()
    theirs = [each for each in (*moment.fixes, *moment.on_files) if each.of_repository]
    fixes, on_files = (
        [each for each in some if not each.of_repository] for some in (moment.fixes, moment.on_files)
    )
    for heading, notes in ((_SOLVED, fixes), (_ON_FILES, on_files), (NOTES, theirs)):
        items: list[str] = []
        for note in notes:
            entry = _entry(note, config)
            fits = len(entry) <= room or (not marks and room >= _LEAST_CHARS)
            if fits and note.item not in marks and len(items) < 2 * settings.auto_hits:
                items.append(shorten(entry, room))
                room -= len(items[-1])
                marks[note.item] = note.mark
        if items:
            lines += [heading(config.language), wrap("memory-data", "\n".join(items))]
    return wrap("memory-context", "\n".join(lines)) if lines else "", marks


def line(moment: Moment, marks: Marks, config: Config) -> str:
    """For the user."""
    if not marks or not config.settings.chat_line:
        return ""
    first = next(each for each in (*moment.fixes, *moment.on_files) if each.item in marks)
    return (_RECALLED_NOTES if first.file else _RECALLED_FIX)(config.language, file=one_line(first.file, 80))


def _entry(note: Note, config: Config) -> str:
    label = f"{entries.short(note.id)}, {times.local_date(note.at, config.zone)}"
    return item(label, f"{note.file}: {note.text}" if note.file not in note.text else note.text)
