"""Whether a query asks what held at an earlier time, or what was decided then."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, tzinfo
from typing import Literal, NamedTuple

from memoryd.rules.search import query_dates, questions
from memoryd.rules.text import analysis, folding
from memoryd.rules.text.patterns import cue, has

_MOST_KEYWORDS = 4
_JUST = 1e-6
_FRAMING = frozenset(analysis.terms("use back still remind list show please exactly 用 来着 啥 事 下 都 咱"))


class Period(NamedTuple):
    """In seconds since 1970. What held at any moment of it counts."""

    first: float
    last: float
    # Which later entries count too. Things are often told a little after they happened, and a question that only
    # hints at a time must lose nothing. One that replaced something never counts.
    later: Literal["none", "retelling", "all"] = "none"


class PastQuestion(NamedTuple):
    # Without the words for the time.
    subject: str
    # None for a "back then" that no date goes with.
    period: Period | None
    wants_decisions: bool = False
    # And not a few keywords, or an order.
    is_asked: bool = True


def read(query: str, now: datetime, zone: tzinfo, said_before: Iterable[str] = ()) -> PastQuestion | None:
    """`said_before` is what a "back then" may point at, the latest first."""
    if len(query) > questions.DATED_CHARS:
        return None
    plain, today = folding.plain(query), now.astimezone(zone).date()
    named, points_back = query_dates.find(plain, today), has("back_then", plain) if plain else False
    if not (named or points_back):
        return None
    rest = cue("back_then").sub(
        " ", cue("as_of").sub(" ", plain.replace(named.words, " ") if named else plain)
    )
    earlier = (query_dates.find(folding.plain(each), today) for each in said_before)
    named = named or next((each for each in earlier if each and each.end <= today), None)
    is_asked = has("asks", plain)
    if named is None:
        return (
            PastQuestion(rest, None, is_asked=is_asked)
            if _words(rest) and not has("asks_now", plain)
            else None
        )
    first, last = questions.midnight(named.first, zone), questions.midnight(named.end, zone) - _JUST
    if has("asks_decisions", rest) and not _words(cue("asks_decisions").sub(" ", rest)):
        return PastQuestion("", Period(first, last), wants_decisions=True, is_asked=is_asked)
    if named.end > today or not _words(rest):
        return None
    if has("asks_now", plain):
        return None
    if has("as_of", plain):
        return PastQuestion(rest, Period(last, last, "retelling"), is_asked=is_asked)
    if points_back or has("asks_state", rest.strip()):
        return PastQuestion(rest, Period(first, last, "retelling"), is_asked=is_asked)
    if not (is_asked or named.relative) and _words(rest) <= _MOST_KEYWORDS:
        return PastQuestion(rest, Period(first, last, "all"), is_asked=False)
    return None


def just_before(moment: float) -> Period:
    return Period(moment - 1e-3, moment - 1e-3, "all")


def _words(text: str) -> float:
    """About how many name a subject. Characters are counted, since a pair may lie across two words."""
    terms = set(analysis.terms(text)) - questions.FRAMING - _FRAMING
    return sum(0.5 * (len(term) == 1) if analysis.is_unspaced(term) else 1 for term in terms)
