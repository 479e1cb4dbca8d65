"""Highlighting code, with Pygments' class names."""

from __future__ import annotations

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_by_name

# In one text. A lexer's patterns can take quadratic time, and hold the interpreter's lock meanwhile.
MOST_CHARS = 4_000
# Only these have been tried on hostile input, and each that is loaded stays in memory.
_LANGUAGES = {
    *(
        "bash",
        "c",
        "console",
        "cpp",
        "csharp",
        "css",
        "diff",
        "docker",
        "go",
        "graphql",
        "html",
        "ini",
        "java",
    ),
    *("javascript", "json", "jsx", "kotlin", "lua", "make", "nginx", "php", "powershell", "python", "ruby"),
    *("rust", "sql", "swift", "terraform", "toml", "tsx", "typescript", "xml", "yaml"),
}
ALIASES = {
    alias
    for _, aliases, _, _ in get_all_lexers(plugins=False)
    if _LANGUAGES & {*aliases}
    for alias in aliases
}
_FORMATTER = HtmlFormatter(nowrap=True)


def highlighted(source: str, language: str) -> str:
    """`language` is one of `ALIASES`."""
    # A snippet of PHP seldom has its opening tag.
    lexer = get_lexer_by_name(language, stripnl=False, startinline="<?" not in source)
    return highlight(source, lexer, _FORMATTER)
