"""Cutting Markdown into pieces that make sense alone, each in the source's own words."""

import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from memoryd_protocol.common import MAX_TEXT_CHARS

# A longer section is cut between its blocks.
_SECTION_CHARS = 2_000
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^[ \t]*(title|name|description|type):[ \t]*(.*\S)", re.MULTILINE)
_COMMENTS = re.compile(r"(?:\s*+<!--(?>.*?-->))++\s*", re.DOTALL)
_MARKER = re.compile(r"\A *[-+*](?=\s)")
# With `reference` on, the definitions of links and footnotes would be in no block.
_PARSER = MarkdownIt("commonmark").enable("table").disable(["inline", "reference"])
NAME_CHARS = 200


class Piece(NamedTuple):
    title: str
    text: str
    # The headings above its own.
    under: tuple[str, ...] = ()


def front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Its fields, and the rest of the text."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        fields = yaml.load(found[1], yaml.BaseLoader)
    except yaml.YAMLError:
        # Models write descriptions with a bare colon in them, which YAML forbids.
        fields = dict(_FIELD.findall(found[1])) or None
    return (fields, text[found.end() :]) if isinstance(fields, dict) else ({}, text)


def pieces(text: str, title: str) -> Iterator[Piece]:
    """`title` is for what comes before the first heading."""
    lines = text.split("\n")
    headings: dict[str, str] = {}
    blocks: list[SyntaxTreeNode] = []
    for node in [*SyntaxTreeNode(_PARSER.parse(text)).children, None]:
        if node is not None and node.type != "heading":
            if _says_something(node):
                blocks.append(node)
            continue
        *under, own = [*filter(None, headings.values())] or [title]
        if _is_a_statement(headings, blocks, node):
            yield from (Piece((under or [title])[-1], part, tuple(under[:-1])) for part in within_limit(own))
        for whole in _section(blocks, lines):
            yield from (Piece(own, part, tuple(under)) for part in within_limit(whole))
        if node is not None:
            headings = {tag: words for tag, words in headings.items() if tag < node.tag}
            headings[node.tag], blocks = " ".join(node.children[0].content.split()), []


def _says_something(node: SyntaxTreeNode) -> bool:
    if node.type == "bullet_list":
        return any(item.children for item in node.children)
    return node.type != "hr" and not (node.type == "html_block" and _COMMENTS.fullmatch(node.content))


def _is_a_statement(
    headings: dict[str, str], blocks: list[SyntaxTreeNode], following: SyntaxTreeNode | None
) -> bool:
    """Whether the last heading heads nothing, as a rule in large type, or is too long for a title."""
    tag = max(headings, default="")
    words = headings.get(tag, "")
    heads_nothing = not blocks and (following is None or following.tag <= tag)
    return bool(words) and (heads_nothing or len(words) > NAME_CHARS)


def within_limit(text: str) -> Iterator[str]:
    """Cut only if no memory could hold it, and then at the end of a line."""
    while text:
        end = len(text) if len(text) <= MAX_TEXT_CHARS else text.rfind("\n", 0, MAX_TEXT_CHARS) + 1
        part, text = text[: end or MAX_TEXT_CHARS], text[end or MAX_TEXT_CHARS :]
        if part.strip():
            yield part.strip("\n").rstrip()


def _section(blocks: list[SyntaxTreeNode], lines: list[str]) -> Iterator[str]:
    """A bullet stands alone. Numbered steps need each other, and code needs the words that lead to it."""
    held: list[str] = []
    previous = ""
    for node in blocks:
        text = _source(node, lines)
        if node.type == "bullet_list":
            items = [_source(each, lines) for each in node.children if each.children]
            # "Never:" turns the meaning of every item below it.
            leads = previous == "paragraph" and held[-1].rstrip("*_").endswith((":", "："))
            lead = f"{held.pop()}\n" if leads else ""
            yield "\n\n".join(held)
            held = []
            for item in items:
                yield lead + item if lead else textwrap.dedent(_MARKER.sub(_blanked, item)).lstrip("\n")
        else:
            size = sum(map(len, held)) + len(text)
            is_code = node.type in ("fence", "code_block")
            if size + 2 * len(held) > (MAX_TEXT_CHARS if is_code else _SECTION_CHARS):
                yield "\n\n".join(held)
                held = []
            held.append(text)
        previous = node.type
    yield "\n\n".join(held)


def _blanked(marker: re.Match[str]) -> str:
    return " " * len(marker[0])


def _source(node: SyntaxTreeNode, lines: list[str]) -> str:
    start, end = node.map or (0, 0)
    return "\n".join(lines[start:end]).rstrip()
