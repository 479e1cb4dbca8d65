"""Today's date. It has no time of day, so its bytes hold for a day."""

from __future__ import annotations

from memoryd.messages.control import Config
from memoryd.rules.text import times
from memoryd.rules.text.phrases import Phrase
from memoryd_protocol.clock import Clock

_WEEKDAYS = Phrase(
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "星期一 星期二 星期三 星期四 星期五 星期六 星期日",
)
_TODAY = Phrase(
    "Today is {weekday}, {date}, in {zone} ({source}).", "今天是 {date}，{weekday}，时区 {zone}（{source}）。"
)
_SOURCES = {
    "network": Phrase("network time", "网络授时"),
    "local": Phrase("by this machine's clock", "本机时钟"),
}


def mark(clock: Clock, config: Config) -> str:
    return f"{times.local_date(clock.now, config.zone)} {config.timezone}"


def render(clock: Clock, config: Config) -> str:
    today, language = clock.now.astimezone(config.zone).date(), config.language
    weekday = _WEEKDAYS(language).split()[today.weekday()]
    return _TODAY(
        language, weekday=weekday, date=today, zone=config.timezone, source=_SOURCES[clock.source](language)
    )
