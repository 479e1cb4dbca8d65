"""How much a sentence tells, judged from its words alone."""

from __future__ import annotations

import re

from memoryd.rules.summaries.lines import Act, Line
from memoryd.rules.text.analysis import terms, word_weight
from memoryd.rules.text.patterns import compiled

PLEASANTRY = compiled(r"""
    \b(?:hi|hello|hey|bye|goodbye|thanks?|thx|cheers|welcome|please|sorry|ok(?:ay)?|yes|yeah|yep|sure|wow|oh
    |haha|lol|good (?:morning|afternoon|evening|night|luck)|good|great|nice|cool|awesome|amazing|perfect|glad
    |happy|wonderful|lovely|fine|really|totally|definitely|sounds?|got it|go (?:on|ahead)|continue|take care
    |no (?:problem|worries)|(?:see|talk to|hear from|chat with) you(?: soon| later| tomorrow)?|long time no \w+
    |(?:how|hope) (?:are|is|have|you|your|all)\b[^,.!?]{0,30}|(?:how|what)'s (?:it going|up|new)
    |how(?:'s| was) your \w+(?: going)?|going well
    |(?:it's|it has) been (?:a while|ages)|since we (?:last )?\w+|have a \w+ (?:day|weekend|one)
    |(?:can|may) i (?:help|do for|assist)[^.!?]{0,30}|doing well|for asking)\b
    |[你您]好|[早晚]上好|下午好|[早晚]安|在吗|谢谢你?|多谢|感谢|辛苦[了啦]?|不客气|不用谢|再见|拜拜|明天见
    |好的|好吧|收到|明白了?|知道了|没问题|继续|[哈嗯哦]+|太[好棒]了|不错|最近怎么样|好久不见|很高兴[^，。]{0,8}
    |今天天气[^，。]{0,4}|做个好梦|有什么[^，。]{0,8}帮[^，。]{0,6}""")
_PATTER = compiled(r"""
    ^(?:(?:ok(?:ay)?|now|first|next|sure|great|good),? )*(?:let me|i'll (?:now |first )?(?:start|look|check
    |take a look|read|run))\b|\blet me know\b|\bfeel free\b|\banything else\b|\bhope (?:this|that) helps
    |^(?:好的?[，,])?(?:让我|我(?:先|来|再)+(?:看|查|检查|读|跑|了解))|随时(?:告诉|找|叫|问|联系)|还有(?:什么|其他)
    |希望.{0,8}帮助|^祝[你您]""")
_OWN_NEWS = compiled(r"\b(?:i|we|my|our)\b|我")
_ABOUT_LISTENER = compiled(r"\byour?\b|[你您]")
_WHEN = compiled(r"""
    \b(?:yesterday|tomorrow|tonight|recently|ago|just \w+ed|(?:last|next|this) (?:week|month|year|night|summer
    |winter|spring|fall)\w*|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b
    |[昨明前后]天|[去明今]年|[上下]个?(?:周|月|星期)|周[一二三四五六日末]|最近|刚刚?""")
_EVENT = compiled(r"""
    \b(?:i|we)(?:'ve| have)? (?:\w+ )?(?:\w{3,}ed|went|got|made|took|had|met|saw|won|lost|bought|began|left)\b
    |我们?[^，。]{0,12}(?:了|打算|准备|计划)""")
_SPECIFIC = re.compile(r"`|\d|[a-z][_./][a-z]{2}|[a-z][A-Z]|(?<=[a-z] )[A-Z][A-Za-z]+\b(?![,!])")
_LEANS_BACK = compiled(r"(?:it|that|this|they|those|these|he|she)\b|[它这那]")

_OF_ACT: dict[Act, float] = {
    "decided": 20,
    "corrected": 18,
    "stressed": 18,
    "found": 16,
    "reported": 9,
    "ended": 9,
    "asked": 7,
    "said": 0,
}
# Past this many words, a sentence is only longer.
_ENOUGH_WORDS = 10
_SAME = 0.75


def topics(text: str) -> frozenset[str]:
    return frozenset(term for term in terms(PLEASANTRY.sub(" ", text)) if word_weight(term))


def substance(text: str) -> float:
    """Roughly the words that are left without pleasantries; none for "let me have a look"."""
    return 0 if _PATTER.search(text) else sum(map(word_weight, topics(text)))


def worth(text: str) -> float:
    """Specifics and the speaker's own news count; compliments and what needs its context do not."""
    return (
        min(substance(text), _ENOUGH_WORDS) * 0.6
        + min(len(_SPECIFIC.findall(text)), 2)
        + bool(_OWN_NEWS.search(text))
        + 2 * bool(_EVENT.search(text))
        + 2 * bool(_WHEN.search(text))
        - 2 * bool(_ABOUT_LISTENER.search(text))
        - 1.5 * bool(_LEANS_BACK.match(text))
    )


def rank(line: Line) -> float:
    return _OF_ACT[line.act] + worth(line.text)


def repeats(new: frozenset[str], known: frozenset[str]) -> bool:
    # A different number or name is a different fact, however alike the rest is.
    differs = any(not term.isalpha() for term in new - known)
    return not differs and len(new & known) >= _SAME * len(new)
