import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.text import analysis
from memoryd.rules.text.analysis import terms
from memoryd.rules.text.sameness import canonical


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The user's caches", ["user", "cach"]),
        ("edge-07", ["edge-07", "edg", "07"]),
        ("getUserName", ["getusernam", "get", "user", "name"]),
        ("c++ and C#", ["c++", "c", "c#", "c"]),
        ("跑ruff的缓存", ["跑", "ruff", "缓", "存", "的缓", "缓存"]),
        ("Café ＡＰＩ", ["cafe", "api"]),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@given(st.text())
def test_a_term_is_always_one_token_to_fts5(text):
    for term in terms(text):
        assert term.split() == [term]
        assert all(not char.isascii() or char.isalnum() or char in analysis.SYMBOLS for char in term)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Use pnpm.", "use  pnpm"), ("以后都用 pnpm。", "以后都用pnpm"), ("端口：８０", "端口:80")],
)
def test_the_same_statement(one, other):
    assert canonical(one) == canonical(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("use -v", "use -V"),
        ("x is 10²", "x is 102"),
        ("set 1 2", "set 12"),
        ("US only", "us only"),
        ("cd ..", "cd ."),
    ],
)
def test_different_statements(one, other):
    assert canonical(one) != canonical(other)
