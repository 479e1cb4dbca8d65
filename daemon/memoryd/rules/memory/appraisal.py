"""Guess what kind of memory a text is, and score whether it says anything that lasts."""

import re
from typing import Literal

GuessedKind = Literal["preference", "env", "decision", "lesson", "task", "note"]

# A text shows its kind early, and a bound keeps long ones as cheap as short ones.
_OPENING = 300
_LONGEST_PASSING_REMARK = 120


def _pattern(source: str) -> re.Pattern[str]:
    """Compile for lower-cased text, ignoring line breaks and their indentation.

    ASCII mode makes `\\b` fire between a CJK character and a Latin letter.
    """
    return re.compile(re.sub(r"\n *", "", source).replace("'", "['’]"), re.ASCII)


_TASK = _pattern(r"""
    \W{0,3}(?:(?:todo|fixme)\b(?! (?:app|list|comment))|(?:to-do|task|next steps?|action item|follow[- ]up):
    |\[ \]
    |remind me\b|(?:(?:i|we) )?(?:still )?need to\b|待办|任务[:：]|下一步|提醒我|还需要|尚需
    |(?:明天|后天|下周.?|本周|周.前|月底前?)[^，。]{0,6}(?:要|需要|记得|完成|提交))""")
_LABEL = _pattern(r"""
    \W{0,3}(?:(?P<lesson>lessons?(?: learned)?|gotcha|pitfall|root cause|教训|经验|踩坑)
    |(?P<decision>decision|决定|决策)
    |(?P<preference>preference|偏好)|(?P<env>env|environment|环境))\**[:：]""")
_SOMEONE_ELSE = _pattern(r"""
    \b(?:he|she|they|his|her|their|teammates?|colleagues?|coworkers?|boss|manager|friends?|wife|husband
    |partner
    |mom|dad|mother|father|son|daughter|sister|brother|client|customer)\b
    |(?<!其)[他她]|同事|队友|老板|领导|朋友|客户(?!端)|老婆|老公|妈|爸|儿子|女儿""")
_PREFERENCE = _pattern(r"""
    \b(?:i|we|(?<!'s )user) (?:(?:really|strongly|always|usually|generally|also|much|would|do not|don't
    |does not
    |doesn't) ){0,2}(?:prefers?|likes?|loves?|hates?|dislikes?|favou?rs?
    |wants? (?:you|answers|replies|responses))\b
    |\b(?:i'd (?:rather|prefer)|(?:i|user) (?:always|never) uses?|from now on|going forward)\b
    |\b(?:my|user's) (?:favou?rite|preferred|preference)
    |(?:^|[,.:;，：] ?|^[-*] )(?:please )?(?:always|never|prefers?|likes|dislikes|avoid|don't use|do not use
    |call me
    |(?:reply|respond|answer) in|keep (?:answers|replies|responses))\b(?! mind)|^(?:please )?use \w
    |(?:^|我们?|用户|本人)(?:个人|比较|更|最|很|不|非常|特别|一直|通常|平时){0,3}(?:喜欢|偏好|偏爱|习惯|讨厌
    |倾向|希望你|希望回)
    |(?:^|记住|请|你|我们|项目|[，：,: ])(?:以后|今后)[^，。]{0,12}(?:都|不要|别|请|用|统一|叫我)
    |从现在(?:起|开始)|一律
    |(?:^|[，：])请?(?:永远|始终|总是|尽量|优先|统一)?(?:不要|别|使?)用(?![户例于法途时来量])|永远不要|叫我
    |用[中英]文(?:回|交流)""")
_LESSON = _pattern(r"""
    \b(?:root cause|caused by|the fix (?:is|was)|fixed by|workaround|gotcha|pitfall|beware|turn(?:s|ed) out
    |learned that|or (?:else|it will fail)|otherwise
    |(?:fail(?:s|ed)?|crash(?:es|ed)?|breaks?|broke|hangs?|deadlocks?) (?:because|if|when|unless|without
    |due to))\b
    |教训|踩坑|踩过|的坑|有个坑|根因|根本原因|原因是|导致|否则|不然会|解决[办方]法|问题出在
    |会(?:报错|失败|崩溃)""")
_DECISION = _pattern(r"""
    (?:^|\b(?:we|i|team|user)(?:'ve| have| has)? )(?:decided|chose|chosen|agreed|opted|settled on|went with
    |picked)\b
    |\b(?:let's|we'll|we will|we're) (?:use|go(?:ing)? with|stick with|switch to)\b
    |决定(?!权|性|因素)|敲定|选定|选用|采用|改用|最终选|选择了""")
_ENV = _pattern(r"""
    \b(?:ports? (?:is )?\d|localhost\b|listens? on\b|installed (?:at|in|under|via|with)\b|env(?:ironment)? var
    |\d{1,3}\.\d{1,3}\.\d{1,3}\.\d
    |(?:python|node(?:\.js)?|java|jdk|go|rust|ruby|postgres(?:ql)?|mysql|redis|cuda) v?\d
    |(?:ubuntu|debian|macos|linux|wsl2?|zsh|windows 1\d)\b
    |(?:server|database|db|ci|staging|production|cluster|service|api|proxy|repo|project|shell|os|builds?)
    [ ](?:is (?:at|on|hosted)|runs? (?:on|in|at)|lives? (?:at|in|on)|uses?|moved to|url|host)\b)
    |(?:^|[ `在是])(?:~|/(?:etc|usr|opt|var|home|srv|mnt|data))/|\b[a-z]:\\
    |端口|环境变量|操作系统|安装在|部署在|运行在|(?:服务器|数据库|代理|仓库|镜像)(?:地址|是|在|用)
    |(?:开发|测试|生产)环境(?:是|在|用|的)""")


def guess_kind(text: str) -> GuessedKind:
    """Return the kind that the wording suggests, or `note` when it suggests none."""
    opening = text[:_OPENING].strip().lower()
    if label := _LABEL.match(opening):
        labels: tuple[GuessedKind, ...] = ("lesson", "decision", "preference", "env")
        return next(kind for kind in labels if label[kind])
    if _TASK.match(opening):
        return "task"
    # A preference gets pinned into every prompt, so someone else's must not pass for the user's.
    taste = _PREFERENCE.search(opening)
    if taste and not _SOMEONE_ELSE.search(opening, 0, taste.end()):
        return "preference"
    if _LESSON.search(opening):
        return "lesson"
    choice = _DECISION.search(opening)
    if choice and not _SOMEONE_ELSE.search(opening, 0, choice.end()):
        return "decision"
    return "env" if _ENV.search(opening) else "note"


_FILLER = _pattern(r"""
    \b(?:ok(?:ay)?|k|yes|yeah|yep|no|nope|sure|thanks?|thx|you|hi|hello|hey|bye|good|great|nice|cool|fine
    |done|got
    |it|it's|lol|(?:ha)+|h+m+|u+[mh]+|oh|well|sounds|looks|will|do|noted|understood|please|sorry|so|very
    |much|all
    |right|the|a|an|and|or|but|then|this|that|is|was|to|of|i|me|see|above|lot|problem|worries|morning|continue
    |test(?:ing)?|asdf\w*|foo|bar|todo|tbd|something|stuff|heartbeat_ok|redacted|works|now|never mind)\b
    |好的|好吧|谢谢|多谢|收到|明白|知道了|了解|没问题|可以|你好|再见|继续|测试一下|测试|完成|搞定|辛苦|这个
    |那个|然后|就是|同上
    |[好嗯哦啊哈呵吧呀啦了的是对行你]""")
_PASSING_STATE = _pattern(r"""
    ^\W{0,3}(?:ok(?:ay)?, )?(?:(?:i'm|i am|we're|we are|currently|now|still|just) ){1,3}
    (?:(?:running|building|checking|installing|testing|debugging|loading|downloading|fixing|deploying)
    (?: (?:it|that|this|tests|dependencies|the(?: [\w.-]+){1,2}))?(?: now| again)?\W*$
    |(?:compiling|investigating|retrying|looking into|waiting for the|working on (?:it|that))\b)
    |^(?:running|building|compiling|checking|installing|loading|downloading|retrying|waiting)\b
    (?:.*(?:\.\.\.|…| now\.?)$|(?: for)?(?: the)?(?: \w+)?(?: to finish)?\.?$)
    |^(?:let me(?! know)|about to|i'll (?:check|look|try|now))\b
    |\b(?:one (?:moment|sec(?:ond)?)|just a (?:moment|sec(?:ond)?|minute)|hold on|please wait|be right back
    |brb)\W*$
    |\b(?:is|are) (?:still|currently) (?:running|building|compiling|loading|in progress)\W*$
    |\b\d+% (?:done|complete)
    |^(?:我们?|现在|目前|好的，)?(?:正在|还在)(?:编译|运行|跑|构建|安装|下载|检查|查|测试|处理|调试|加载|等
    |部署|分析|读取|修|执行|尝试)
    |稍等|请稍[候后]|等一下|马上就?好|^(?:让我|我先|我来)(?:看|查|试|检查)
    |(?:编译|运行|加载|处理|下载|构建|测试)中[.…。]*$""")
_LASTING = _pattern(
    r"\b(?:because|always|never|must|every|requires?|takes)\b|\d\.\d|因为|必须|每次|以后|需要|否则|[时后]，"
)
_DANGLING = _pattern(
    r"(?:\b(?:the|and|or|but|because|of|an)|因为|但是|然后|所以|而且|以及|[,:，：、])[ .…]*$"
)
_TEMPORARY = _pattern(r"\b(?:for now|temporar(?:y|ily)|one-off|right now|at the moment)\b|暂时|临时|一次性")
_UNSPACED_SCRIPT = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_TERM = re.compile(rf"[{_UNSPACED_SCRIPT}]{{1,2}}|[^\W_{_UNSPACED_SCRIPT}]+")


def score_quality(text: str) -> int:
    """Score 0-100. Under 60 is junk that may in the end be deleted, so any doubt scores 60 or more."""
    text = text.strip()
    opening = text[:_OPENING].lower()
    terms = len(set(_TERM.findall(_FILLER.sub(" ", opening))))
    if terms < 2 and len(text) > _OPENING:
        # The opening may be no more than a banner or a rule.
        terms = len(set(_TERM.findall(text)))
    if terms == 0:
        return 10 if text else 0
    if terms == 1:
        # "I do karate" and a lone ticket number say something; a lone word does not.
        is_identifier = len(opening) >= 4 and any(character.isdigit() for character in opening)
        is_sentence = len(set(_TERM.findall(opening))) >= 3
        return 60 if (is_identifier or is_sentence) and not _is_passing(opening, terms) else 30
    if len(text) <= _LONGEST_PASSING_REMARK and _is_passing(opening, terms):
        return 40
    score = min(100, 60 + 5 * terms)
    return score - 10 if _TEMPORARY.search(opening) else score


def _is_passing(remark: str, terms: int) -> bool:
    """Tell whether a short remark breaks off, or only reports what is going on at the moment."""
    if terms <= 3 and _DANGLING.search(remark):
        return True
    return bool(_PASSING_STATE.search(remark)) and not _LASTING.search(remark)
