"""TeX between dollar signs or escaped brackets, as MathML that is only presentation."""

from __future__ import annotations

import re
from html import unescape
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.dollarmath.index import math_block_dollar

TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"),
    *("mfrac", "msqrt", "mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover"),
    *("mtable", "mtr", "mtd"),
}
# None that links, colours or sizes: with those, a formula could cover the page.
ATTRIBUTES = {
    *("display", "displaystyle", "mathvariant", "accent", "accentunder", "stretchy", "fence", "form"),
    *("separator", "largeop", "movablelimits", "notation", "columnalign", "columnlines", "rowlines"),
    *("width", "minsize", "maxsize", "lspace", "rspace", "linethickness"),
}
_LENGTHS = ("width", "minsize", "maxsize", "lspace", "rspace", "linethickness")
_MODEST_LENGTH = re.compile(r"[0-4](\.\d+)?(em|ex|pt|px)?")
_MOST_CHARS = 2_000
# These define macros, whose expansion has no bound.
_DEFINITION = re.compile(r"\\(def|(re)?new(command|environment)|Declare)")
_CHILDREN = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {"msubsup": 3}
# As in Pandoc: no space just inside a single dollar, and no digit after the last. So "$5 and $10" is text.
# Nor a letter, for "$HOME/$USER".
_INLINE = re.compile(
    r"(\$\$)((?:\\.|[^\\$`])+)\$\$|(?<![A-Za-z0-9$])(\$)(?!\s)((?:\\.|[^\\$`])+)(?<!\s)\$(?![A-Za-z0-9_{(])",
    re.DOTALL,
)
# Escaped brackets are also Markdown's and sed's, so these must stand apart and look like a formula.
_BRACKETED = re.compile(
    r"(?<![A-Za-z0-9/])(?:(\\\()((?:\\[^()]|[^\\`])+)\\\)|(\\\[)((?:\\[^\[\]]|[^\\`])+)\\\])(?!/)"
)
_FORMULA = re.compile(r"[\\^_=+<>]|^\s*[A-Za-z](\(\w+\))?\s*$")
# The converter has no rows for these, so each is read as one that looks the same.
_ENVIRONMENTS = {"aligned": "align*", "gather": "matrix", "gather*": "matrix", "gathered": "matrix"}
_ENVIRONMENT = re.compile(r"(\\(?:begin|end)\s*\{)([a-z*]+)(?=\})")
_BLOCK = math_block_dollar(allow_labels=False)


def plugin(markdown: MarkdownIt) -> None:
    markdown.inline.ruler.before("escape", "math_inline", _inline)
    markdown.block.ruler.before("fence", "math_block", _block)


def mathml(tex: str, *, block: bool) -> str | None:
    """None if it is not TeX that can be shown."""
    if len(tex) > _MOST_CHARS or _DEFINITION.search(tex) or not _is_balanced(tex):
        return None
    tex = _ENVIRONMENT.sub(lambda match: match[1] + _ENVIRONMENTS.get(match[2], match[2]), tex)
    try:
        root = convert_to_element(tex, display="block" if block else "inline")
        # Any other that it does not know would run its rows together.
        if "\\begin" in tex and re.search(r"\\\\|(?<!\\)&", tex) and root.find(".//mtable") is None:
            return None
        for element in root.iter():
            # The converter leaves character references, and commands that it does not know, in the text.
            if element.tag == "mi" and re.match(r"\\\w", element.text or ""):
                return None
            if element.tag not in TAGS or len(element) != _CHILDREN.get(element.tag, len(element)):
                return None
            element.text = element.text and unescape(element.text)
            for name in _LENGTHS:
                if not _MODEST_LENGTH.fullmatch(element.get(name, "0")):
                    del element.attrib[name]
        return tostring(root, encoding="unicode")
    # Its errors have no common base, and bad input also ends in IndexError, StopIteration and the like.
    except Exception:
        return None


def _is_balanced(tex: str) -> bool:
    bare = re.sub(r"\\.", "", tex)
    return bare.count("{") == bare.count("}")


def _block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """The library's rule would take a quotation's marks for part of the formula, so there the inline one serves."""
    margin = state.src[state.src.rfind("\n", 0, state.bMarks[start]) + 1 : state.bMarks[start]]
    return ">" not in margin and _BLOCK(state, start, end, silent)


def _inline(state: StateInline, silent: bool) -> bool:
    pattern = {"$": _INLINE, "\\": _BRACKETED}.get(state.src[state.pos])
    if not pattern or not (match := pattern.match(state.src, state.pos, state.posMax)):
        return False
    if pattern is _BRACKETED and not _FORMULA.search(match[2] or match[4]):
        return False
    if not silent:
        token = state.push("math_inline", "math", 0)
        token.markup, token.content, token.info = match[1] or match[3], match[2] or match[4], match[0]
    state.pos = match.end()
    return True
