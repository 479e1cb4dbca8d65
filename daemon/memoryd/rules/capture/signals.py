"""Find the sentences of a finished turn that may be worth keeping, in Chinese and English.

Patterns only ever see one sentence of at most `MAX_QUOTE` characters, so the work is linear in the turn.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from memoryd.rules.text.passages import Passage, passages_of
from memoryd.rules.text.patterns import compiled
from memoryd_protocol.events import Role

Signal = Literal["remember", "correction", "emphasis", "root_cause", "decision", "completion"]

MAX_REMEMBERED = 5


@dataclass(frozen=True)
class Finding:
    signal: Signal
    role: Role
    text: str


def find_signals(messages: Sequence[tuple[str, str]]) -> list[Finding]:
    """Return each distinct request to remember, then the strongest other finding, if there is one."""
    remembered: dict[str, Finding] = {}
    others: dict[Signal, Finding] = {}
    for role, passage in passages_of(messages):
        taken: set[int] = set()
        if role == "user":
            for first, last in requests_in(passage):
                taken.update(range(first, last + 1))
                if len(remembered) < MAX_REMEMBERED:
                    quote = passage.quote(first, last)
                    remembered.setdefault(
                        _NOT_WORD.sub("", quote).casefold(), Finding("remember", role, quote)
                    )
        for signal, quote in statements_in(role, passage, taken):
            # After an instruction, "we'll use pnpm" from the assistant is only an echo of it.
            is_echo = role == "assistant" and signal == "decision" and bool(remembered or others)
            if not is_echo:
                others.setdefault(signal, Finding(signal, role, quote))
    strongest = [others[signal] for signal in _BY_STRENGTH if signal in others][:1]
    return [*remembered.values(), *strongest]


_BY_STRENGTH: tuple[Signal, ...] = ("correction", "root_cause", "decision", "emphasis", "completion")
_NOT_WORD = re.compile(r"[\W_]+")


# What stops a cue from counting

_QUOTED = re.compile(r'"[^"]*"|“[^“”]*”|「[^「」]*」|`[^`]*`')
QUESTION = compiled(r"""[?？][\s!！"”)*]*$|[吗么呢][\s。.!！~]*$|是不是|要不要|是否|能不能|记不记得""")
_TAG_QUESTION = compiled(
    r"(?:[,，] ?(?:ok(?:ay)?|alright|got it|please)|(?:好|行|可以|知道了?|明白了?)[吗么])[?？]*$"
)
_NEW_QUESTION = compiled(r"[,;] (?:and |so |now )?(?:can|could|will|would) you\b")
_CLAUSE = re.compile(r"[^,;，；]*")
_HYPOTHETICAL = compiled(r"""
    \b(?:if|unless|suppose|supposing|imagine|maybe|perhaps|might|may be|could be|possibly|probably|whether
    |not sure|likely|suspect|would have)\b|如果|假如|假设|要是|万一|可能|也许|或许|大概|不确定|怀疑|估计""")
_SUPPOSED_OR_REPORTED = compiled(r"""
    \b(?:what if|suppose|imagine|maybe|perhaps|if (?:i|we|you) (?:said|say|told|were)|i wish
    |(?:he|she|they|it|docs?|readme) (?:said|says?)|told me|taught me|used to say)\b
    |假如|假设|如果我说|要是我说|也许|或许|[他她]们?说|文档[里上]?[说写]""")
_FILLER = compiled(r"""
    \b(?:ok(?:ay)?|yes|no|nope|yeah|sure|thanks?|you|please|and|also|oh|so|just|this|that|it|is|the|a|all|one
    |these|following|things?|got|good|great|well|wrong|now|for|me|later|next|time|always|very|really)\b
    |好的|好吧|谢谢|知道了|明白了?|收到|对了|另外|以下|下面|这[个点些条]|一[下点]|几[点条]|内容
    |[好嗯哦啊吧呀哈了的请你我这]""")
_CJK = re.compile(r"[\u4e00-\u9fff]")
_LATIN_WORD = re.compile(r"[^\W\u4e00-\u9fff]+")


def _weight(text: str) -> int:
    """Count what `text` says beyond filler: two for a word, one for a Chinese character."""
    text = _FILLER.sub(" ", text)
    return 2 * len(_LATIN_WORD.findall(text)) + len(_CJK.findall(text))


def _unquoted(sentence: str) -> str:
    """Blank out quoted words, which are mentioned rather than meant; positions do not move."""
    return _QUOTED.sub(lambda match: "_" * len(match[0]), sentence)


# Requests to remember

_CLAUSE_START = r"(?:^(?:[-*•+#] |\d{1,2}[.)、] ?)?|[,;:，；：—–(（] ?| - )\*{0,2}"
_OPENERS = r"(?:(?:ok(?:ay)?|oh|and|also|but|so|btw|now|just|please|pls|do),? ){0,3}"
_ZH_START = rf"(?:{_CLAUSE_START}|(?<=[^ -~]) )(?:另外|还有|对了|那么?|但是?|所以|好的?|并且|而且)?"
_ZH_OPENERS = r"(?:请|你|您|麻烦|一定|务必|千万|要|得|给我|帮我|帮忙|也|还|先|我希望|我要|需要){0,4}"
_ACTIONS = """
    add|allow|answer|apply|ask|assume|avoid|back|branch|build|bump|bypass|call|change|check|cite|clean|close
    |comment|commit|confirm|convert|copy|create|default|delete|deploy|disable|do|document|drop|edit|enable|end
    |escape|explain|export|expose|follow|force|format|generate|guess|hard-?code|ignore|import|include|indent
    |install|keep|kill|leave|link|lint|list|log|make|mention|merge|mock|modify|name|open|output|overwrite|pass
    |pin|prefer|prefix|print|publish|push|put|quote|read|rebase|refer|release|remove|rename|reply|respond
    |restart|return|review|rewrite|run|save|say|send|set|share|show|sign|skip|sort|speak|specify|squash|start
    |store|suggest|summari[sz]e|tag|talk|tell|test|touch|translate|treat|update|upgrade|upload|use|validate
    |verify|wait|work|wrap|write"""
_ZH_ACTIONS = "使?用(?![户例])|采用|改|写|放|走|按|加|带|回复|回答|说|叫|称呼|提交|跑|保持|通过|部署到"

_REMEMBER = compiled(rf"""
    {_CLAUSE_START}{_OPENERS}(?:(?:i (?:want|need|'d like) you to|you (?:must|should|need to)|always) )?(?:
    (?:remember|memori[sz]e)\b(?! (?:when|how|what|why|who|me|those|back|our (?:trip|time)|(?:that|the|last)
    [ ](?:one |last )?(?:time|day|night|trip|year|summer))\b|[-_(.]\w)
    |(?:don't|dont|do not|never) (?:ever )?forget\b(?! (?:about )?me\b)|(?:keep|bear) (?:this |that )?in mind
    |(?:make|take) a note\b|note (?:this down|for (?:the future|later|next time))|for future reference
    |(?:save|add|commit) (?:this|that|it) to (?:your )?memory)
    |{_ZH_START}{_ZH_OPENERS}(?:
    记住(?!密码|登录|我(?:功能|选项|按钮)|了(?![吧啊哈哦吗么没]|[^\w\u4e00-\u9fff]|$))|記住|牢记|切记|谨记
    |记好|记着
    |记一下|记下(?:来|(?=[:：，这]))|(?:别|不要|不许|不能)忘[了记]|把[^，。]{{1,30}}(?:记住|记下来)
    |记得(?![我那你他她当上以之小有好很不吗么去]|[^，。]{{0,20}}(?:时候|那次|那年)))""")
_POLITE_REQUEST = compiled(r"""
    \b(?:can|could|would|will) you (?:please )?(?:remember (?:that(?! time)|this|to)\b|keep in mind)
    |\b(?:could|would) you (?:please )?(?:always|never) |(?:能|可以|能不能|能否)(?:帮我记住|帮我记一?下
    |记住[:：])""")
_REMEMBER_THAT = compiled(rf"""
    (?:{_CLAUSE_START}{_OPENERS}(?:(?:remember|don't forget)(?: (?:that|this|it))?|keep (?:that|this) in mind)
    (?: for (?:next time|later|the future))?(?:,? please)?
    |{_ZH_START}(?:这[个点条]|这一点)?{_ZH_OPENERS}(?:记住|记好|记一下|记下来|别忘了|切记)(?:这[个点条]
    |这一点)?
    了?(?:[吧啊哈哦]|(?:吗|没有?)[?？]?)?)[.!。！~ ]*$""")
_STANDING = compiled(rf"""
    \b(?:from now on|from here on(?: out)?|henceforth)\b
    |{_CLAUSE_START}{_OPENERS}(?:
    (?:going forward|moving forward|in (?:the )?future|next time),? (?:please|always|never|don't|do not|only
    |(?:we|you) (?:should|must|use)|i want you|{_ACTIONS})\b
    |(?:please|you (?:should|must)|we must|make sure (?:to|you)|be sure to|i (?:want|need) you to)
    [ ](?:always|never) (?!mind|give up|be proud)
    |(?:always|never(?: ever)?|don't ever|do not ever|we (?:should )?(?:always|never)(?= use| commit| push))
    [ ](?:{_ACTIONS})\b(?! (?:never|me (?:smile|happy|feel|laugh)|going|in touch|your (?:head|chin)
    |that in)\b)
    |(?:whenever|every time) (?:you|i ask)\b[^,]{{3,80}}, (?:please|{_ACTIONS})\b)
    |^(?:please )?(?:don't|do not|{_ACTIONS})\b.{{3,120}} (?:going forward|in (?:the )?future)[.!]?$
    |{_ZH_START}{_ZH_OPENERS}(?:我们|咱们)?(?:
    (?:以后|今后|往后|下次|从(?:现在|今天|今)(?:起|开始|以后|往后))
    (?!再|有[空机时]|的事|见|可能|也许|会|我?想|要是)[，,]?[^，。]{{0,24}}?
    (?:都(?!会|是|没|不会|能)|一律|统一|不要|不许|不准|不用|(?<![特分区级类告])别|请|必须|务必|只|记得|默认
    |优先|先|要(?!.的)|{_ZH_ACTIONS})
    |从(?:现在|今天|今)(?:起|开始|以后|往后)[，, ]?[你我]
    |(?:永远|始终|总是|任何时候都?)(?:不要|别|不许|不准|都?要|使?用(?!不)|保持|先)
    |每次[^，。]{{1,20}}(?:都要|都必须|务必|都先|记得|请))
    |(?:以后|今后)(?:都|统一)(?:{_ZH_ACTIONS}|不要|别)(?![不了过])
    |一律(?:{_ZH_ACTIONS}|不要|不许|不准|禁止|先)(?![不了])""")
# Every cue above holds one of these, and this is far cheaper to look for.
_REQUEST_HINT = re.compile(
    "remember|memor|forget|mind|note|future|now on|here on|henceforth|forward|next time|always|ever"
    "|[记記忘]|[以今往]后|从[现今]|下次|每次|永远|始终|总是|任何时候|一律"
)
_POINTS_AHEAD = compiled(r"[:：]\**$|\b(?:following|below)\b|以下|下面")


def requests_in(passage: Passage) -> Iterator[tuple[int, int]]:
    """Yield the first and last sentence of each request to remember."""
    covered = -1
    for index in range(len(passage.spans)):
        if index > covered and (found := _request_at(passage, index, covered)):
            covered = found[1]
            yield found


def _request_at(passage: Passage, index: int, covered: int) -> tuple[int, int] | None:
    sentence = passage.sentence(index)
    if not _REQUEST_HINT.search(sentence.lower()):
        return None
    sentence = _TAG_QUESTION.sub("", _unquoted(sentence))
    cue = _POLITE_REQUEST.search(sentence) or _REMEMBER_THAT.search(sentence)
    if not cue:
        cue = _REMEMBER.search(sentence) or _STANDING.search(sentence)
        if not cue or _is_asked(sentence, cue):
            return None
    if _SUPPOSED_OR_REPORTED.search(sentence, 0, cue.end()):
        return None
    if _POINTS_AHEAD.search(sentence) and (last := passage.end_of_block(index)) > index:
        return index, last
    if passage.has_block(index) or _weight(sentence[: cue.start()] + " " + sentence[cue.end() :]) >= 2:
        return index, index
    if cue.re is _STANDING:
        return (index, index) if _weight(sentence) >= 6 else None
    # A bare "Remember that." points at the sentence before it or, failing that, at what follows.
    if index > 0 and passage.fits(index - 1, index) and _is_statement(passage.sentence(index - 1)):
        return None if index - 1 <= covered else (index - 1, index)
    if "了" not in sentence and passage.fits(index, index + 1) and _is_statement(passage.sentence(index + 1)):
        return index, passage.end_of_block(index)
    return None


def _is_asked(sentence: str, cue: re.Match[str]) -> bool:
    """Tell whether the cue is part of a question, rather than of an order that a question follows."""
    clause = _CLAUSE.match(sentence, cue.end())
    end = clause.end() if clause and _weight(clause[0]) else len(sentence)
    # "Remember the bug, the one from Monday?" asks only at its very end.
    asks_at_end = cue.re is _REMEMBER and sentence.endswith("?") and not _NEW_QUESTION.search(sentence, end)
    return (asks_at_end and cue[0].isascii()) or bool(QUESTION.search(sentence[cue.start() : end]))


def _is_statement(sentence: str) -> bool:
    return _weight(sentence) >= 4 and not QUESTION.search(sentence)


# Everything else

_CORRECTION = compiled(rf"""
    ^(?P<content>(?:no|nope|actually)[,.!:—-]+ .*
    (?:\b(?:instead|should be|i meant|i said)\b|, not (?!really|yet|at all|much))
    |(?:no|nope)[,.!:—-]+ (?:use|don't (?!worry)|do not|we use|it's (?:in|on|called))
    |不是?[，,].*(?:应该|是|用)|不是[^，。]{{1,30}}[，,] ?而?是)
    |^(?:no, )?(?:wrong|incorrect|correction)[,.!:]
    |\b(?:that|this)(?:'s| is) (?:wrong|incorrect|not (?:right|correct))\b
    |^(?:no, )?you(?:'re| are) (?:wrong|mistaken)\b
    |\byou (?:got (?:it|that) wrong|misunderstood|used the wrong)
    |^i (?:already told you|told you (?:not )?to)|^i (?:said|meant)\b(?=.*, not )
    |^(?:please )?stop (?:using|adding)
    |{_ZH_START}(?:不对|错了|你?(?:搞|弄|说|写|记|理解)错了|不是这样的?)(?=[，,。！!：: ]|$)|纠正一下
    |更正一?下?[:：，]
    |我说的是|我的意思是|我(?:都|已经)说[过了]""")
_EMPHASIS = compiled(rf"""
    ^\W{{0,3}}(?:important|critical|warning)\W{{0,2}}[:!]
    |\bthis is (?:very |really )?(?:important|critical|crucial)[:.!]
    |\bit(?:'s| is) (?:very |really )?(?:important|critical|crucial|essential) that (?:you|we)\b
    |\bunder no circumstances\b|\b(?:you|we) must not\b|\bi (?:can't|cannot) stress\b
    |\b(?-i:MUST|NEVER|DO NOT)\b
    |{_ZH_START}(?:重要|特别注意|请?注意|重点)[:：，]|(?:这一?点|这个|这)(?:很|非常|特别)(?:重要|关键)|务必
    |千万(?:不要|别|不能|要)|绝对不(?:要|能|可以|许)|(?:再次?|我)强调|强调一下
    |{_ZH_START}你?一定(?:要|不要|不能)""")
_ROOT_CAUSE = compiled(r"""
    \b(?:root cause|the (?:real |actual |underlying )?(?:cause|culprit))(?: (?:of|for) [^,.]{1,80}?)?
    (?: (?:is|was|turned out to be)\b(?! (?:not|still|unknown|unclear|yet|hard))|\**:)
    |\bthe (?:real |actual |underlying )?(?:bug|problem|issue) (?:is|was) that\b
    |(?:\bwas|\bwere|\bis) caused by\b
    |\b(?:failed|fails|crashed|crashes|hung|hangs|broke|was failing|were failing) because\b
    |\bfound the (?:root cause|cause|bug|culprit)\b|\btraced (?:it|this|the [\w ]{1,30}) to\b
    |(?:根本原因|根因|根源|(?:问题|失败|报错|崩溃|超时)的?原因|^原因)(?:就?是(?!什么)|在于|为|\**[:：])
    |问题(?:就?出在|在于)
    |(?:找到|定位到)了?(?:根本原因|根因|原因)|原因找到了
    |(?<!不)是(?:由于?|因为)[^。]{2,60}(?:导致|引起|造成)""")
_DECISION = compiled(r"""
    \b(?:we|i)(?:'ve| have)? (?:decided|agreed|chose|chosen|opted) (?:to (?:use|keep|drop|switch|go with|adopt
    |migrate|store|ship|deploy|pin|stay (?:on|with))|on|against)\b
    |\bwe(?:'ve| have)? (?:decided (?:not )?to|settled on)\b
    |\b(?:let's|we'll|we will|i'll|we're) (?:go(?:ing)? with|stick(?:ing)? with
    |standardi[sz]e on)\b(?! (?:you|my))
    |\b(?:let's|we'll|we will) (?:use|switch to|adopt)\b|^\W{0,3}(?:final )?decision\**:
    |\b(?:i|we) (?:chose|picked|went with) .{1,60} (?:over|instead of|rather than)\b
    |(?:^|我们?|咱们|最终|最后|已经?|[，,])决定(?!权|性|因素|了?[吗么]|一下)
    |(?:最终|最后)(?:选择|选用|采用|选了|方案[是为:：])
    |(?:^|那|我们|咱们|[，,])就(?:用|选|采用|定)|(?:确定|敲定)(?:使?用|采用|选)|就这么定了
    |我们(?:采用|选用|改用)""")
_COMPLETION = compiled(r"""
    (?:^\W{0,3}|\bi(?:'ve| have)? (?:now |successfully )?)(?:implemented|migrated|refactored|deployed|released
    |shipped|rewrote|rewritten|upgraded|finished|completed
    |fixed)\b(?! (?:reading|looking|checking|a typo|the typo))
    |\b(?:migration|refactor(?:ing)?|implementation|upgrade|deployment|release|feature)\b[^,.]{0,60}
    [ ](?:is|has been) (?:now )?(?:complete|completed|done|finished|live)\b
    |已经?(?:成功|全部)?(?:完成|实现|修复|部署|发布|迁移|重构|上线|升级)|(?:完成|实现|修复|重构)了
    |(?:迁移|重构|部署|升级|开发)(?:已经?)?完[成毕](?![后前时])""")
_UNFINISHED = compiled(r"""
    \b(?:not yet|haven't|hasn't|once|until|(?:when|after) the)\b|还没|尚未|没有?(?:完成|实现|修复|找到|决定)
    |未能""")
_ACKNOWLEDGEMENT = compiled(r"""
    \W*(?:(?:got it|understood|noted|will do|sure|ok(?:ay)?|sounds good|agreed|you're right)\b|好的|好[，,]
    |明白|收到|了解)""")

# The middle of a very long message is a pasted log or document, not the speaker's conclusion.
_EDGE_SENTENCES = 100

# Each signal's cue, and the weight that the rest of the quote must have for it to say anything.
_CUES: dict[Role, tuple[tuple[Signal, re.Pattern[str], int], ...]] = {
    "user": (("correction", _CORRECTION, 4), ("decision", _DECISION, 2), ("emphasis", _EMPHASIS, 4)),
    "assistant": (
        ("root_cause", _ROOT_CAUSE, 4),
        ("decision", _DECISION, 4),
        ("completion", _COMPLETION, 12),
    ),
}


def statements_in(role: Role, passage: Passage, taken: set[int]) -> Iterator[tuple[Signal, str]]:
    """Yield the first quote for each signal, from the sentences not yet `taken`."""
    count = len(passage.spans)
    sentences = {
        index: _unquoted(passage.sentence(index))
        for index in range(count)
        if min(index, count - 1 - index) < _EDGE_SENTENCES
    }
    for signal, pattern, least_weight in _CUES[role]:
        for index, sentence in sentences.items():
            if index in taken or not (cue := pattern.search(sentence)) or QUESTION.search(sentence):
                continue
            if signal != "emphasis" and _HYPOTHETICAL.search(sentence, 0, cue.end() + 12):
                continue
            if signal in ("root_cause", "completion") and _UNFINISHED.search(sentence, 0, cue.end()):
                continue
            if role == "assistant" and signal == "decision" and _ACKNOWLEDGEMENT.match(sentences[0]):
                break
            holds_content = cue.lastgroup == "content"
            weight = _weight(sentence if holds_content else sentence.replace(cue[0], " ", 1))
            first = last = index
            if weight < least_weight or sentence.endswith((":", "：")):
                first, last = _with_context(passage, index, look_back=signal in ("emphasis", "decision"))
                context = [other for other in range(first, last + 1) if other != index]
                if any(other in taken or QUESTION.search(passage.sentence(other)) for other in context):
                    continue
                weight += sum(_weight(passage.sentence(other)) for other in context)
            if weight >= least_weight:
                yield signal, passage.quote(first, last)
                break


def _with_context(passage: Passage, index: int, *, look_back: bool) -> tuple[int, int]:
    """Widen a sentence that cannot stand alone, such as "That's wrong." or "Root cause:"."""
    if _POINTS_AHEAD.search(passage.sentence(index)):
        return index, passage.end_of_block(index)
    if look_back and passage.fits(index - 1, index):
        return index - 1, index
    return index, index + 1 if passage.fits(index, index + 1) else index
