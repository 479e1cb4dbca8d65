"""Markdown as HTML that runs nothing and loads nothing. Its libraries are large: import it at first use."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from mdit_py_plugins.tasklists import tasklists_plugin

from memoryd.rules.markdown import code, emphasis, footnotes, maths

_TAGS = {
    *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li", "input"),
    *("a", "em", "strong", "s", "code", "pre", "span", "table", "thead", "tbody", "tr", "th", "td"),
    *("sup", "aside"),
}
_ATTRIBUTES = {
    **{tag: {"class"} for tag in ("pre", "code", "span", "ul", "li")},
    "a": {"href", "title"},
    "ol": {"start", "class"},
    "th": {"align"},
    "td": {"align"},
    "input": {"checked", "class"},
}
# A table fills in the cells that its rows leave out, and a link's definition is repeated at each use.
_MOST_BLOCK_TOKENS = 15_000
_MOST_HTML_CHARS = 500_000
_CLEANER = nh3.Cleaner(
    tags=_TAGS | maths.TAGS,
    attributes=_ATTRIBUTES | dict.fromkeys(maths.TAGS, maths.ATTRIBUTES) | {"*": set()},
    set_tag_attribute_values={"a": {"target": "_blank"}, "input": {"type": "checkbox", "disabled": ""}},
    link_rel="noopener noreferrer",
    url_schemes={"http", "https", "mailto"},
)


def html(text: str) -> str:
    """A text that would swell beyond reason is shown as its source."""
    try:
        rendered = _MARKDOWN.render(text, {"code_room": code.MOST_CHARS})
    except OverflowError:
        return _preformatted(escape(text))
    return _CLEANER.clean(rendered) if len(rendered) <= _MOST_HTML_CHARS else _preformatted(escape(text))


def _preformatted(markup: str) -> str:
    return f'<pre class="code"><code>{markup}</code></pre>\n'


class _BoundedTokens(list[Token]):
    def append(self, token: Token) -> None:
        if len(self) >= _MOST_BLOCK_TOKENS:
            raise OverflowError
        super().append(token)


def _bound_tokens(state: StateCore) -> None:
    state.tokens = _BoundedTokens()


class _Renderer(RendererHTML):
    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        language = next(iter(token.info.lower().split()), "")
        if language == "math":
            return self.math_block(tokens, idx, options, env)
        if language not in code.ALIASES or len(token.content) > env["code_room"]:
            return _preformatted(escape(token.content))
        env["code_room"] -= len(token.content)
        return _preformatted(code.highlighted(token.content, language))

    def code_block(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return self.fence(tokens, idx, options, env)

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        address = str(tokens[idx].attrs["src"])
        label = escape(tokens[idx].content or address)
        # A badge is an image inside a link already.
        return label if env.get("in_link") else f'<a href="{escape(address)}">{label}</a>'

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = True
        return self.renderToken(tokens, idx, options, env)

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        env["in_link"] = False
        return self.renderToken(tokens, idx, options, env)

    def th_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """A page with a strict content policy ignores `style`."""
        if style := tokens[idx].attrs.pop("style", None):
            tokens[idx].attrs["align"] = str(style).removeprefix("text-align:")
        return self.renderToken(tokens, idx, options, env)

    td_open = th_open

    def footnote_mark(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<sup>{escape(tokens[idx].meta['label'])}</sup>"

    def footnote_reference_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<aside>{self.footnote_mark(tokens, idx, options, env)}"

    def footnote_reference_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</aside>\n"

    def math_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        formula = maths.mathml(token.content, block=token.markup in ("$$", "\\["))
        return formula or f"<code>{escape(token.info)}</code>"

    def math_block(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tex = tokens[idx].content
        return maths.mathml(tex, block=True) or _preformatted(escape(f"$${tex}$$"))


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays text. A relative one would lead into the page that shows it."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


_MARKDOWN = (
    _Markdown("gfm-like", {"html": False}, renderer_cls=_Renderer).use(tasklists_plugin).use(maths.plugin)
)
_MARKDOWN.use(footnotes.plugin).use(emphasis.plugin)
_MARKDOWN.core.ruler.before("block", "bound_tokens", _bound_tokens)
# `setup.py` and `README.md` are files, though they could be hosts.
_MARKDOWN.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
