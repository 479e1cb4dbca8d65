import re

from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.text.containers import item, strip_injected, wrap

PIECES = [
    "<",
    "/",
    ">",
    "memory",
    "-",
    "data",
    "</memory-data>",
    "<memory-context>\n",
    "\u200b",
    "\r",
    "\n- ",
    " ",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_no_text_closes_its_container_or_adds_an_entry(text):
    block = wrap("memory-data", item("id", text))
    assert re.findall(r"<[^\w<]*memory\W*(?:data|context)", block, re.IGNORECASE) == [
        "<memory-data",
        "</memory-data",
    ]
    assert sum(line.startswith("- ") for line in block.splitlines()) == 1
    assert strip_injected(f"before {wrap('memory-context', block)} after") == "before  after"


def test_talk_about_the_tags_is_kept():
    for text in ("Why does <memory-data> end in </memory-data>?", "<memory-data>\nnever closed"):
        assert strip_injected(text) == text
