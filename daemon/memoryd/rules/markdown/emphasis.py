"""Emphasis in Chinese and Japanese. CommonMark wants a space after `**注意：**`, and these scripts have none."""

from __future__ import annotations

from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis


def plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.at("emphasis", _tokenize)


def _tokenize(state: StateInline, silent: bool) -> bool:
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    # A single one is as likely to be a wildcard.
    if state.src.startswith("**", start) and any(east_asian_width(each) in "WF" for each in before + after):
        for delimiter in state.delimiters[start - state.pos :]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True
