import pytest

from memoryd.rules.markdown import html


@pytest.mark.parametrize("name", ["aligned", "gather", "gather*", "gathered", "eqnarray", "multline"])
def test_rows_of_equations_stay_rows_or_source(name):
    shown = html(rf"$$\begin{{{name}}}a&=b+c\\d&=e\end{{{name}}}$$")
    assert shown.count("<mtr>") == 2 or (name in ("eqnarray", "multline") and "<pre" in shown)


def test_bold_ends_at_chinese_punctuation():
    assert html("**中文加粗：**后面，前**「引文」**后") == (
        "<p><strong>中文加粗：</strong>后面，前<strong>「引文」</strong>后</p>\n"
    )


def test_escaped_brackets_are_maths_only_around_a_formula():
    assert html(r"设\(x_1\)为 \[a = b\]").count("<math") == 2
    assert "<math" not in html(r"See \[1\], \(an aside\) and s/\(a_b\)/c/")
