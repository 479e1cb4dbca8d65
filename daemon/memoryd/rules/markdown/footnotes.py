"""Footnotes. A note stays where it was written, so one that nothing refers to is not lost."""

from __future__ import annotations

import re

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote.index import footnote_def

# Bounded, where the library's own rule reads to the end of the line from every `[^`.
_MARK = re.compile(r"\[\^([^\s\]]{1,40})\]")


def plugin(markdown: MarkdownIt) -> None:
    markdown.block.ruler.before("reference", "footnote", footnote_def, {"alt": ["paragraph", "reference"]})
    markdown.inline.ruler.before("link", "footnote_mark", _mark)


def _mark(state: StateInline, silent: bool) -> bool:
    """Only if its note exists: `[^a-z]` is more often a pattern."""
    found = _MARK.match(state.src, state.pos, state.posMax)
    if not found or f":{found[1]}" not in state.env.get("footnotes", {}).get("refs", ()):
        return False
    if not silent:
        state.push("footnote_mark", "", 0).meta = {"label": found[1]}
    state.pos = found.end()
    return True
