"""The days that a query names, in English or Chinese: "on 3 May 2024", "last week", "去年三月"."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from datetime import date, timedelta
from typing import NamedTuple

Days = tuple[date, date]


class Named(NamedTuple):
    first: date
    # The day after the last.
    end: date
    words: str
    # If so, its words are of no use in a text that was written on another day.
    relative: bool


_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = "mon tue wed thu fri sat sun".split()  # noqa: SIM905
_COUNTS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_DIGITS = {character: value for value, character in enumerate("〇一二三四五六七八九")} | {"两": 2, "零": 0}
_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week", "月": "month", "年": "year"}
_FIRST_YEAR = 1900
_UNIT_DAYS = {"day": 1, "week": 7, "month": 31, "year": 366}
_OFFSETS = {
    **dict.fromkeys(("this", "这", "本", "今", "today", "tonight"), 0),
    **dict.fromkeys(("last", "previous", "上", "去", "昨", "yesterday", "last night"), -1),
    **dict.fromkeys(("上上", "前", "day before yesterday"), -2),
    "大前": -3,
}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_OF_YEAR = rf"(?:,? ?(?:of )?(?:{_YEAR}|(?P<years>last|this) year))"
_NUMBER = r"(?:\d{1,3}|[一二两三四五六七八九十]{1,3})"
_COUNT = rf"(?P<count>\d{{1,3}}|an?|(?:a )?(?:few|couple(?: of)?)|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?\b"
# 前 also ends 之前, 以前, 目前 and the like, and 上 ends 线上.
_BEFORE = r"(?<![之以目当提从此])前"
_UP = r"(?<![线网早晚马以加])上"
_ZH_NUMERALS = "[一二][〇零九][〇零一二三四五六七八九]{2}"
_ZH_YEAR = rf"(?:(?P<year>(?:19|20)\d\d|{_ZH_NUMERALS})|(?P<years>今|(?<![过失])去|{_BEFORE})) ?年"
_ZH_UNIT = r" ?个?(?P<unit>天|日(?![志期])|周|星期|礼拜|月|年)"


def find(query: str, today: date) -> Named | None:
    """`query` must be folded. The most exact reading wins."""
    if not _HINT.search(query):
        return None
    for pattern, read in _READINGS:
        if match := pattern.search(query):
            with contextlib.suppress(ValueError, OverflowError):
                parts = {name: text for name, text in match.groupdict().items() if text}
                relative = read is not _calendar or "years" in parts
                if (days := read(parts, today))[0].year >= _FIRST_YEAR:
                    return Named(*days, match[0], relative)
    return None


def _calendar(parts: dict[str, str], today: date) -> Days:
    """With no year, the latest such date that has begun."""
    year = _number(parts["year"]) if "year" in parts else today.year + _OFFSETS[parts.get("years", "this")]
    if "month" not in parts:
        return _period("year", date(year, 1, 1), 0)
    month = (
        _MONTHS.index(parts["month"][:3]) + 1 if parts["month"][:3] in _MONTHS else _number(parts["month"])
    )
    day = _number(parts.get("day", "1"))
    past = (today.month, 0 if parts.get("which") == "last" else today.day)
    if not parts.keys() & {"year", "years"} and (month, day) > past:
        year -= 1
    return _period("day" if "day" in parts else "month", date(year, month, day), 0)


def _day_of_month(parts: dict[str, str], today: date) -> Days:
    day = _number(parts["day"])
    month = _period("month", today, _OFFSETS[parts["which"]] if "which" in parts else -(day > today.day))[0]
    return _period("day", month.replace(day=day), 0)


def _shifted(parts: dict[str, str], today: date) -> Days:
    return _period(_unit(parts), today, _OFFSETS[parts["which"]])


def _ago(parts: dict[str, str], today: date) -> Days:
    if _is_vague(parts["count"]):
        return _period(_unit(parts), today, -6)[0], _period(_unit(parts), today, -1)[1]
    return _period(_unit(parts), today, -_number(parts["count"]))


def _to_the_day(parts: dict[str, str], today: date) -> Days:
    if _unit(parts) not in ("day", "week"):
        raise ValueError("months and years differ in length")
    return _period("day", today, -_number(parts["count"]) * _UNIT_DAYS[_unit(parts)])


def _latest(parts: dict[str, str], today: date) -> Days:
    count = 5 if _is_vague(parts.get("count", "")) else _number(parts.get("count", "1"))
    return today - timedelta(days=count * _UNIT_DAYS[_unit(parts)]), today + timedelta(days=1)


def _weekday(parts: dict[str, str], today: date) -> Days:
    name = parts["weekday"]
    if name[:3] in _WEEKDAYS:
        return _period("day", today, -((today.weekday() - _WEEKDAYS.index(name[:3])) % 7 or 7))
    monday = _period("week", today, _OFFSETS[parts["which"]])[0]
    return _period("day", monday, 6 if name in "日天" else _number(name) - 1)


def _period(unit: str, day: date, shift: int) -> Days:
    """The day, week, month or year that lies `shift` of them from the one that holds `day`."""
    if unit in ("day", "week"):
        length = timedelta(days=_UNIT_DAYS[unit])
        first = day - timedelta(days=day.weekday() * (unit == "week")) + shift * length
        return first, first + length
    months = 1 if unit == "month" else 12
    start = (12 * day.year + day.month - 1) // months * months + shift * months
    return date(start // 12, start % 12 + 1, 1), date((start + months) // 12, (start + months) % 12 + 1, 1)


def _unit(parts: dict[str, str]) -> str:
    unit = parts.get("unit", "day")
    return _UNITS.get(unit, unit)


def _is_vague(count: str) -> bool:
    return count == "几" or "few" in count or "couple" in count


def _number(text: str) -> int:
    if text.isascii():
        return int(text) if text.isdigit() else _COUNTS.index(text) + 1 if text in _COUNTS else 1
    tens, ten, ones = text.partition("十")
    if ten:
        return 10 * _DIGITS.get(tens, 1) + _DIGITS.get(ones, 0)
    return int("".join(str(_DIGITS.get(character, character)) for character in text))


_Read = Callable[[dict[str, str], date], Days]
_PATTERNS: list[tuple[str, _Read]] = [
    (rf"(?<![\w.]){_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?(?!\d)", _calendar),
    (rf"\b{_DAY} (?:of )?{_MONTH}{_OF_YEAR}?", _calendar),
    (rf"\b{_MONTH} (?:the )?{_DAY}{_OF_YEAR}?", _calendar),
    (rf"\b{_MONTH}{_OF_YEAR}", _calendar),
    (rf"\b(?P<which>in|last|this|during|of|early|late|mid)[ -]{_MONTH}", _calendar),
    (rf"(?:{_ZH_YEAR}的? ?)?(?<!\d)(?P<month>{_NUMBER}) ?月份?(?: ?(?P<day>{_NUMBER}) ?[日号])?", _calendar),
    (rf"(?P<which>上上|{_UP}|这|本)个?月的? ?(?P<day>{_NUMBER}) ?[日号]", _day_of_month),
    (rf"(?<![\d月])(?P<day>{_NUMBER}) ?号(?=那[天会时阵]|的时候|当[天时])", _day_of_month),
    (r"\b(?:on|as of) the (?P<day>\d\d?)(?:st|nd|rd|th)(?= ?(?:[?.,]|$|wh|how))", _day_of_month),
    (rf"\b{_COUNT} (?P<unit>week)s? ago today", _to_the_day),
    (rf"(?P<count>{_NUMBER}){_ZH_UNIT}[之以]?前的今天", _to_the_day),
    (rf"\b{_COUNT} {_UNIT} ago", _ago),
    (rf"(?P<count>{_NUMBER}|几){_ZH_UNIT}[之以]?前", _ago),
    (rf"\b(?:last|past) {_COUNT} {_UNIT}", _latest),
    (rf"\b(?:the last|past) {_UNIT}(?! of)", _latest),
    (rf"(?:最近|过去|近|这|{_BEFORE})的? ?(?P<count>{_NUMBER}|几){_ZH_UNIT}", _latest),
    (r"\b(?:last|on|as of) (?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b", _weekday),
    (
        rf"(?P<which>上上|{_UP}|这|本)个?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])(?![起共些直志])",
        _weekday,
    ),
    (r"(?<!the )\b(?P<which>last|this|previous) (?P<unit>week|month|year)(?:end)?\b", _shifted),
    (
        r"\b(?P<which>day before yesterday|yesterday|last night|today|tonight|this(?= morning| afternoon))\b",
        _shifted,
    ),
    (rf"(?P<which>上上|{_UP}|这|(?<![版脚文基成日])本)个?(?P<unit>周|星期|礼拜|月)(?!期)", _shifted),
    (rf"(?P<which>大前|今|昨|{_BEFORE})(?:天|(?<!前)[日晚早])", _shifted),
    (_ZH_YEAR, _calendar),
    (rf"\b(?:in|during|of) {_YEAR}", _calendar),
]
_READINGS = [(re.compile(pattern, re.ASCII), read) for pattern, read in _PATTERNS]
# Most queries name no date, and are spared the patterns.
_HINT = re.compile(rf"\d|day|week|month|year|night|this|{'|'.join(_MONTHS)}|[天日周月年晚早期拜号]")
