from datetime import date

import pytest

from memoryd.rules.memory.merging import keeps_details
from memoryd.rules.models.failures import without_thinking
from memoryd.rules.refine.extracting import with_dates
from memoryd.rules.refine.model_json import UnusableError, items

WHOLE = '{"memories": [{"text": "a", "cues": []}, {"text": "b"}]}'


@pytest.mark.parametrize(
    "reply",
    [
        WHOLE,
        f"<think>Perhaps [1]</think>\n```json\n{WHOLE}\n```",
        f"Perhaps [1]</think>{WHOLE}",
        f"Here are [2] of them: {WHOLE} Anything else?",
        '[{"text": "a", "cues": [], "kind": null}, {"text": "b"}]',
    ],
)
def test_json_is_found_in_a_reply(reply):
    assert items(without_thinking(reply), "memories") == [{"text": "a", "cues": []}, {"text": "b"}]


@pytest.mark.parametrize("whole", [WHOLE, WHOLE[13:-1]])
def test_no_part_of_a_list_passes_for_it(whole):
    for end in range(len(whole)):
        with pytest.raises(UnusableError):
            items(whole[:end], "memories")


@pytest.mark.parametrize(
    ("text", "dated"),
    [
        ("Yesterday we moved; ship tomorrow.", "2026-02-28 we moved; ship 2026-03-02."),
        ("昨天迁移了数据库", "2026-02-28迁移了数据库"),
        ('Call date.today() on the "Today" page, see `today` and today.md', None),
        ("Always put today's date in the heading.", None),
        ("The home tab is called Today.", None),
        ("The page lists the tasks that are due tomorrow.", None),
        ("每条日志都写上今天的日期", None),
        ("文档说明天气接口的用法", None),
    ],
)
def test_relative_days_become_dates(text, dated):
    assert with_dates(text, date(2026, 3, 1)) == (dated or text)


def test_details_are_numbers_paths_and_identifiers():
    originals = ["Port 6380, see docs/cache.md", "端口６３８０，变量 MAX_SIZE。"]
    assert keeps_details("It uses 6380 and max_size; see docs/cache.md.", originals)
    for lossy in ("6380 MAX_SIZE", "63801 MAX_SIZE docs/cache.md", "6380 docs/cache.md"):
        assert not keeps_details(lossy, originals)


@pytest.mark.parametrize("detail", ["useCartLoader", "--no-cache", "DEBUG", "-5"])
def test_names_flags_and_signs_are_details_too(detail):
    assert keeps_details(f"It is {detail.lower()} here", [f"Use {detail}."])
    assert not keeps_details("It is 5, with no-cache", [f"Use {detail}."])
