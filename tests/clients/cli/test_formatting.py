"""Tables, and values as people type them."""

import pytest
from rich.cells import cell_len

from memoryd_cli.commands.shared import setting_values
from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import output, tables
from memoryd_protocol.settings import SettingInfo

ROWS = [
    ["0123abcd", "客户甲", "发版前先跑 ruff 检查，再清理缓存。" * 9],
    ["4567cdef", "shop", "See https://example.invalid/" + "long/" * 30 + " first\nand second"],
]


def printed(capsys, max_lines=None):
    tables.table(["id", "project", "text"], ROWS, max_lines)
    return capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("columns", [6, 20, 44, 80])
def test_a_narrow_table_loses_nothing(columns, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = printed(capsys)
    assert [line[:8] for line in lines if line[0].isdigit()] == ["0123abcd", "4567cdef"]
    assert "".join("".join(lines).split()).endswith("".join("".join(ROWS[0] + ROWS[1]).split()))
    assert max(map(cell_len, lines)) <= max(columns, 17)


def test_chinese_lines_up_and_long_text_is_shortened(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    heading, chinese, chinese_end, english, _ = printed(capsys, max_lines=2)
    before_text = [heading.split("TEXT")[0], chinese.split("发版")[0], english.split("See")[0]]
    assert len(set(map(cell_len, before_text))) == 1
    assert chinese_end.endswith("…")
    assert cell_len(chinese_end) <= 60


def test_in_a_pipe_a_row_is_one_whole_line(capsys, monkeypatch):
    monkeypatch.delenv("COLUMNS", raising=False)
    _, chinese, english = printed(capsys, max_lines=1)
    assert chinese.endswith(ROWS[0][2])
    assert english.endswith("first and second")


def test_control_characters_are_spelt_out_and_emoji_stay_joined():
    assert output.harmless("a\x1b[2J\rb\u2066\r\n\t👩\u200d💻") == "a\\x1b[2J\\rb\\u2066\n\t👩\u200d💻"


def parse(text, schema):
    return setting_values.parse(
        text, SettingInfo(key="k", value=None, default=None, description="", schema=schema)
    )


@pytest.mark.parametrize(
    ("text", "schema", "value"),
    [
        ("True", {"type": "boolean"}, True),
        ("12", {"type": "integer"}, 12),
        ("0.5", {"type": "number"}, 0.5),
        ("12", {"type": "string"}, "12"),
        ("zh", {"enum": ["en", "zh"]}, "zh"),
        ('["a"]', {"type": "array"}, ["a"]),
        ("7", {"anyOf": [{"enum": ["auto"]}, {"type": "integer"}]}, 7),
    ],
)
def test_a_value_is_read_by_its_schema(text, schema, value):
    assert repr(parse(text, schema)) == repr(value)


@pytest.mark.parametrize(
    ("text", "schema", "expected"),
    [
        ("maybe", {"type": "boolean"}, "true or false"),
        ("1.5", {"type": "integer"}, "a whole number"),
        ("nan", {"type": "number"}, "a number"),
        ("null", {"type": "array"}, "a JSON list"),
        ("fr", {"enum": ["en", "zh"]}, "en or zh"),
    ],
)
def test_a_wrong_value_is_told_what_would_do(text, schema, expected):
    with pytest.raises(CommandError, match=f"k takes {expected}, not"):
        parse(text, schema)
