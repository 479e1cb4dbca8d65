"""The tagged containers that hold stored text in a prompt, and that the text cannot close."""

from __future__ import annotations

import re
from typing import Literal

Tag = Literal["memory-data", "memory-context", "memory-protocol", "identity-data"]

_NAMES = r"(?:memory|identity)[\W_]{0,3}(?:data|context|protocol)"
_OPENS_A_TAG = re.compile(rf"[<＜](?=[^\w<＜]{{0,64}}{_NAMES})", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# Control characters, and invisible ones that could hide or reorder text. Joiners stay: emoji need them.
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_TAG = re.compile(r"<(/?)(memory-(?:data|context|protocol)|identity-data)>")


def escape(text: str) -> str:
    """Changes only what could pass for one of our tags, so that code such as `a < b` stays readable."""
    return _OPENS_A_TAG.sub("&lt;", _INVISIBLE.sub("", _LINE_BREAK.sub("\n", text)))


def item(label: str, text: str) -> str:
    """One entry of a list. Further lines are indented, so that text cannot pose as another entry."""
    return "- " + escape(f"[{label}] {text.strip()}").replace("\n", "\n  ")


def wrap(tag: Tag, body: str) -> str:
    """`body` must be our own text, or have been through `escape`."""
    return f"<{tag}>\n{body}\n</{tag}>"


def strip_injected(text: str) -> str:
    """Remove our containers from a message that a harness or a model echoed them into."""
    kept: list[str] = []
    start = 0
    opened: dict[str, int] = {}
    for tag in _TAG.finditer(text):
        closing, name = tag.groups()
        if not closing:
            # Ours are followed by a line break; a sentence about the tag is the user's own text.
            if text.startswith(("\n", "\r\n"), tag.end()):
                kept.append(text[start : tag.start()])
                start = tag.start()
                opened.setdefault(name, len(kept))
        elif name in opened:
            depth = opened[name]
            del kept[depth:]
            opened = {other: at for other, at in opened.items() if at < depth}
            start = tag.end()
    return "".join([*kept, text[start:]])


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: max(most - 1, 0)].rstrip() + "…"


def one_line(text: str, most: int) -> str:
    return shorten(" ".join(text.split()), most)
