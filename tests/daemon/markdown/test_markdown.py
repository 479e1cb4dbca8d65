import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.markdown import code, html


def elements(text):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html(text))
    return found


def tags(text):
    return [tag for tag, _ in elements(text)]


def words(text):
    return unescape(re.sub("<[^>]*>", "", html(text))).strip()


def test_tables_tasks_and_strikethrough():
    found = elements("|a|b|\n|-:|-|\n|1|2|\n\n- [x] ~~done~~\n- [ ] open")
    assert ("td", {"align": "right"}) in found
    assert ("s", {}) in found
    boxes = [each for tag, each in found if tag == "input"]
    assert [("checked" in each, "disabled" in each) for each in boxes] == [(True, True), (False, True)]


def test_a_footnote_needs_its_note_and_keeps_its_place():
    text = "Frozen[^1], unlike [^a-z].\n\n[^1]: Since *May*\n[^<b>]: Unused"
    assert tags(text) == ["p", "sup", "aside", "sup", "p", "em", "aside", "sup", "p"]
    assert words(text).split() == ["Frozen1,", "unlike", "[^a-z].", "1Since", "May", "<b>Unused"]


def test_links_open_apart_and_images_become_links():
    text = "![plot](https://example.invalid/a.png) https://example.invalid/b [![ci](https://example.invalid/c.svg)](https://example.invalid/d) setup.py"  # noqa: E501
    assert [each for tag, each in elements(text) if tag != "p"] == [
        {"href": f"https://example.invalid/{name}", "target": "_blank", "rel": "noopener noreferrer"}
        for name in ("a.png", "b", "d")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)> <b>bold</b>",
        "[a](javascript:alert(1)) [b](backup) ![c](data:image/png;base64,AAAA)",
        "It costs $5 and $10.",
        "Between $5-$10, or US$7 and 8$.",
        "价格是$5，另一个是$10。",
        "Look in $HOME/$USER or ${A}:${B}.",
    ],
)
def test_what_is_not_markdown_stays_text(text):
    assert (tags(text), words(text)) == (["p"], text)


def test_code_is_highlighted_in_a_known_language_and_up_to_a_size():
    assert '<span class="k">def</span>' in html("```py\ndef f(): pass\n```")
    for language, source in (("nosuch", "a < b"), ("", "$x$"), ("py", "x = 1\n" * code.MOST_CHARS)):
        text = f"```{language}\n{source}\n```"
        assert (tags(text), words(text)) == (["pre", "code"], source.strip())


@pytest.mark.parametrize(
    ("text", "display", "shown"),
    [
        (r"so $a_1 < \beta$.", "inline", "so a1<β."),
        ("公式$x^2$成立", "inline", "公式x2成立"),
        ("$$\na\n- b\n$$", "block", "a−b"),
        ("> $$\n> \\frac{a}{b}\n> $$", "block", "ab"),
        ("```math\n\\sqrt{2}\n```", "block", "2"),
    ],
)
def test_maths(text, display, shown):
    assert ("math", {"display": display}) in elements(text)
    assert words(text) == shown


@pytest.mark.parametrize("tex", [r"\frac{a", r"\frac{a}", "x^", r"\nosuch x", r"\left( x", r"\def\a{\a\a}\a"])
def test_bad_tex_shows_as_its_source(tex):
    assert (tags(f"${tex}$"), words(f"${tex}$")) == (["p", "code"], f"${tex}$")


@given(
    st.lists(
        st.sampled_from(
            [
                *(r"\href{javascript:alert(1)}{x}", r"\style{position:fixed}{x}", r"\class{modal}{x}"),
                *(r"\color{red}x", r"\text{<script>alert(1)</script>}", r"\text{&lt;img src=x&gt;}"),
                *(
                    r"\hspace{9999em}",
                    r"\rule{9999em}{9999em}",
                    r"\Huge x",
                    r"\unicode{x3C}",
                    "<a>",
                    '"',
                    "^2",
                ),
            ]
        ),
        min_size=1,
        max_size=4,
    )
)
def test_maths_carries_no_link_style_or_script(parts):
    for tag, attributes in elements(f"$${' '.join(parts)}$$"):
        assert tag.startswith("m") or tag in ("pre", "code")
        assert tag == "pre" or not attributes.keys() & {"href", "style", "class", "mathcolor", "mathsize"}
        assert "9999" not in str(attributes)


@pytest.mark.parametrize(
    "text",
    [
        ("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 13,
        "[a]: https://example.invalid/" + "x" * 10_000 + "\n\n" + "[a]" * 3_000,
    ],
    ids=["cells left out", "a definition repeated"],
)
def test_a_text_that_would_swell_shows_as_its_source(text):
    assert (tags(text), words(text)) == (["pre", "code"], text.strip())
