from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memoryd.rules.search import query_dates
from memoryd.rules.text import folding

# A Wednesday.
TODAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("queries", "first", "last"),
    [
        (
            "on 3 May, 2024|May 3rd 2024|the 3rd of may 2024|2024-05-03|2024/5/3|2024年5月3日|二〇二四年五月三号",
            "2024-05-03",
            "2024-05-03",
        ),
        ("in May 2024|2024-05|2024年5月|前年五月份", "2024-05-01", "2024-05-31"),
        ("去年三月|last March|March last year|去年的3月", "2025-03-01", "2025-03-31"),
        ("in December|十二月", "2025-12-01", "2025-12-31"),
        ("in 2024|2024年|two years ago|前年", "2024-01-01", "2024-12-31"),
        ("yesterday|last night|昨天|昨晚|a day ago|on Tuesday|这周二", "2026-03-10", "2026-03-10"),
        ("3 days ago|三天前|大前天|上周日|last Sunday", "2026-03-08", "2026-03-08"),
        ("last week|上周|上週|上个星期|一周前|上周一起讨论", "2026-03-02", "2026-03-08"),
        ("a week ago today|一周前的今天", "2026-03-04", "2026-03-04"),
        ("this month|这个月|本月|in March", "2026-03-01", "2026-03-31"),
        ("last month|上个月|一个月前", "2026-02-01", "2026-02-28"),
        ("in the last 7 days|past week|最近七天|过去一周", "2026-03-04", "2026-03-11"),
    ],
)
def test_dates_in_both_languages(queries, first, last):
    for query in queries.split("|"):
        named = query_dates.find(folding.plain(query), TODAY)
        assert (query, str(named.first), str(named.end - timedelta(days=1))) == (query, first, last)


@pytest.mark.parametrize(
    "query",
    [
        "may I deploy",
        "port 2024",
        "v2024-13",
        "之前天气",
        "线上周报",
        "版本周期",
        "3个日志文件",
        "the march of time",
    ],
)
def test_what_is_no_date(query):
    assert query_dates.find(folding.plain(query), TODAY) is None


@given(
    st.lists(
        st.sampled_from([*"0139十二两〇年月日周前上个天 -", "2024", "999", "may ", " years ago", "last "])
    )
)
def test_any_near_date_is_read_or_passed_over(pieces):
    named = query_dates.find("".join(pieces), TODAY)
    assert named is None or date(1900, 1, 1) <= named.first < named.end
