"""Markdown as HTML that runs nothing and loads nothing. Its libraries are large: import it at first use."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from mdit_py_plugins.tasklists import tasklists_plugin

from memoryd.rules.rendering import code, maths

_TAGS = {
    *("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "ul", "ol", "li", "input"),
    *("a", "em", "strong", "s", "code", "pre", "span", "table", "thead", "tbody", "tr", "th", "td"),
}
_ATTRIBUTES = {
    **{tag: {"class"} for tag in ("pre", "code", "span", "ul", "li")},
    "a": {"href", "title"},
    "ol": {"start", "class"},
    "th": {"align"},
    "td": {"align"},
    "input": {"checked", "class"},
}
_SCHEMES = ("http", "https", "mailto")
_CLEANER = nh3.Cleaner(
    tags=_TAGS | maths.TAGS,
    attributes=_ATTRIBUTES | dict.fromkeys(maths.TAGS, maths.ATTRIBUTES) | {"*": set()},
    set_tag_attribute_values={"a": {"target": "_blank"}, "input": {"type": "checkbox", "disabled": ""}},
    link_rel="noopener noreferrer",
    url_schemes=set(_SCHEMES),
)


def html(text: str) -> str:
    return _CLEANER.clean(_MARKDOWN.render(text))


class _Renderer(RendererHTML):
    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        token = tokens[idx]
        language = next(iter(token.info.lower().split()), "")
        if language == "math":
            return self.math_block(tokens, idx, options, env)
        return f'<pre class="code"><code>{code.highlighted(token.content, language)}</code></pre>\n'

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

    def math_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tex, dollars = tokens[idx].content, tokens[idx].markup
        return maths.mathml(tex, block=dollars == "$$") or f"<code>{escape(dollars + tex + dollars)}</code>"

    def math_block(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tex = tokens[idx].content
        return maths.mathml(tex, block=True) or f'<pre class="code"><code>$${escape(tex)}$$</code></pre>\n'


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link stays text. A relative one would lead into the page that shows it."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


_MARKDOWN = (
    _Markdown("gfm-like", {"html": False}, renderer_cls=_Renderer).use(tasklists_plugin).use(maths.plugin)
)
# `setup.py` and `README.md` are files, though they could be hosts.
_MARKDOWN.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
