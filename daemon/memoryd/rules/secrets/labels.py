"""Secrets that directly follow their name, in code, in settings or in a sentence."""

import re
from collections.abc import Iterator

from memoryd.rules.secrets.values import (
    DESCRIPTION,
    DIGIT,
    JARGON,
    NO_VALUE,
    NOCASE,
    VALUE,
    Span,
    is_literal,
    is_name,
    looks_generated,
    looks_like_a_password,
    looks_made_up,
    value_of,
)
from memoryd.rules.text.stopwords import STOPWORDS

_NAME = r"""(?:
      (?P<password>pass(?:word|wd|phrase|code)|(?<=[_.-])(?:pass|pwd?)|\bpwd|\bpsk|(?<=_)psk
        |(?<=[a-z])(?-i:Pwd|Pass)|(?-i:(?<=SSH|.DB)PASS))
    | (?P<credential>(?:api|access|secret|private|app|auth|master|account|signing|encryption|license)[_\ -]?key
        | (?:client|app|api|jwt)[_\ -]?secret | (?<=_)secret | (?:access|auth|refresh|api|bot)[_\ -]?token)
    | (?P<vague>token|secret|credentials?|(?<=_)salt|\bpass|\bpw|(?<=_)auth|\bcreds|\b[as]k(?=[ ]?[:=：]))
    | (?P<key>(?<![a-z])key|(?<=[a-z])(?-i:Key))
)"""
_NAME_FLAGS = NOCASE | re.VERBOSE
_ASSIGNMENT = re.compile(
    rf"""(?=[abcejklmprst]){_NAME}
    (?:_?\d{{1,2}}|[_.-]?(?:base|prod|production|staging|dev|test|old|new|ro|rw|admin|root)
      | (?P<suffix>(?:[_.-][a-z0-9]{{1,20}}+|(?-i:[A-Z][a-z]{{1,20}}+)){{1,4}}|[ ]?[(（][^()（）\n]{{1,30}}[)）]))?
    (?:[\\"'\]*`]{{0,3}}(?::\ &?[a-z]{{3,9}}\??(?=\ =))?
    (?P<operator>[ \t]{{0,40}}(?::=|\?=|=>|=(?!=)|:-(?=[^\s}}]{{1,200}}\}})|:(?!:)|：)(?:\*\*\ )?
    [ \t]{{0,40}})|>(?=[^<\s]{{1,200}}</)){VALUE}""",
    _NAME_FLAGS,
)
_OPTION = re.compile(
    rf"(?<![\w-])--(?!no-)(?:[a-z]{{1,20}}-){{0,3}}{_NAME}\ {{1,4}}(?!-){VALUE}", _NAME_FLAGS
)
_ENGLISH_PROSE = re.compile(
    rf"""(?=[abcejklmprst])(?:{_NAME}|\b(?P<pin>(?-i:PIN)(?:\ code)?|(?:backup|recovery)\ code))
    (?:\ (?:for|of|to|on)(?:\ [\w.@'/:-]{{1,40}}){{1,5}}?)??
    (?P<verb>(?:\ (?:is|was)|'s)(?:\ (?:now|still|just))?(?:\ (?:set|changed|reset)\ to)?:?
      | (?:\ has\ been)?(?:\ (?:set|changed|reset))?\ to)?
    \ {{1,4}}(?=[^\ ]{{0,80}}[\d"'`“*@\#$%!]|(?<=\ is\ )|(?<=\ is:\ )){VALUE}""",
    _NAME_FLAGS,
)
_CHINESE_PROSE = re.compile(
    rf"""(?:(?P<password>密[ \u3000]{{0,2}}码|PIN[ ]?码|激活码|密碼|口令|暗号|授权码|password|passwd|pwd)
      | (?P<credential>密钥|秘钥|密鑰|私钥|金鑰|令牌|凭证|凭据|api[_\ ]?key)
      | (?P<vague>token|secret)|(?P<key>\bkey))
    [*"”]{{0,2}}\ ?(?:现在|已经|已|默认|还|就|也|都|仍然|暂时|统一){{0,2}}
    (?P<verb>(?:是这个|如下|是|为|為|(?:修改|更改|改|换|设置|设定|设|重置|更新|初始化)[成为為回]了?|用
        |填写?|输入)\ ?[:：]?
      | (?<![a-z])(?<![a-z][*"\ ])[:：=])?
    (?:\*\*\ )?(?:(?<=[:：])\r?\n(?![\w-]{{1,40}}:))?[ \t\u3000]{{0,4}}
    (?(verb)|(?:(?<=[码碼令钥鑰牌])|(?<=[码碼令钥鑰牌]\ ))){VALUE}""",
    _NAME_FLAGS,
)
NOT_A_SECRET = re.compile(
    r"(?:public|pub|primary|foreign|sort|cache|partition|idempotency|object|page|next|continuation|publishable"
    r"|design|colou?r|theme|existing|pull|tls|eos|bos|pad|unk|unexpected|routing|row|shard|host|ssh|gpg|dedup|s3|redis"
    r"|websocket|设计|颜色|主题|缓存|分页|幂等)(?:的|[_ -])?$",
    NOCASE,
)
# After "password" these make it the name of something else, as in PASSWORD_MIN_LENGTH.
ABOUT_A_SECRET = re.compile(
    r"file|path|dir|len|min|max|policy|name|ref|(?<![a-z])id|(?-i:Id)|ur[il]|ttl|expir|hash|reset|enabl"
    r"|field|label|prompt"
    r"|regex|pattern|type|header|algo|count|limit|time|version|arn|prefix|error|hint|encod|endpoint|size"
    r"|sha|fingerprint|rotat",
    NOCASE,
)
_CALLS_ITSELF_SECRET = re.compile(r"(?:secret|pass).*\d{3}|super-?secret", NOCASE)
_FILE = re.compile(r"[\w.-]++(?:/[\w-]++)++\.[a-z]{2,4}")
_QUANTITY = re.compile(r"\$?\d{1,9}(?:[./]\d{1,9})?|[\d,]+|[A-Za-z]+\d|[A-Z]{2,6}-?\d{1,4}")
# "Change the token to x" gives a value, and "send the token to x" a place.
_SETTING = re.compile(r"\b(?:re)?set|chang|updat|rotat|switch", NOCASE)
_NGINX_DIRECTIVE = re.compile(r"\b(?:proxy|fastcgi|uwsgi|scgi|grpc|memcached)_$", re.ASCII)
_CLAUSE_END = re.compile(r"[ \t]{0,40}(?:[\r\n.,;!)}#\"'，。；]|\Z)")
# "密码是 ops-team 管的" says who keeps it.
_GOES_ON = re.compile(
    r" ?(?:[\u4e00-\u9fff]{0,6}的|里|中|加密|哈希|存|生成|管理|注入|字段|格式|算法|标准|编码)"
)
_UNIT = re.compile(r" ?(?:位|个|天|小时|分钟|秒|字|(?:bits?|bytes|char\w*|digits|seconds|tokens)\b)", NOCASE)


def _fits_name(match: re.Match[str], value: str) -> bool:
    """Judge a value by its looks alone: the vaguer the name, the more it must look like a secret."""
    if match["password"]:
        return looks_made_up(value, 4) and not DESCRIPTION.fullmatch(value)
    if _follows(NOT_A_SECRET, match, 14):
        return False
    if match["key"]:
        return looks_generated(value) and not (re.fullmatch(r"[0-9a-f]{40}", value) or _FILE.fullmatch(value))
    if is_name(value) or DESCRIPTION.fullmatch(value):
        return bool(_CALLS_ITSELF_SECRET.search(value))
    return looks_made_up(value, 6) and not (match["vague"] and _QUANTITY.fullmatch(value))


def _follows(pattern: re.Pattern[str], match: re.Match[str], chars: int) -> bool:
    """Whether `pattern` is in the text just before `match`."""
    return bool(pattern.search(match.string, max(0, match.start() - chars), match.start()))


def _find_assignments(text: str) -> Iterator[Span]:
    for match in _ASSIGNMENT.finditer(text):
        value, span, quoted = value_of(match)
        if not is_literal(value) or value[0].isspace():
            continue
        is_variable = match[0][:3].isupper() and match["operator"] == "=" and not match["key"]
        if suffix := match["suffix"]:
            is_set = is_variable and match["password"] and len(value) > 5 and not DESCRIPTION.fullmatch(value)
            if not ABOUT_A_SECRET.search(suffix) and (
                is_set or (_fits_name(match, value) and not is_name(value) and len(value) > 5)
            ):
                yield span
        elif _fits_name(match, value):
            yield span
        elif _follows(NOT_A_SECRET, match, 14) and not match["password"]:
            continue
        elif match["password"] or match["credential"] or (is_variable and len(value) > 5):
            if (NO_VALUE if quoted or is_variable else DESCRIPTION).fullmatch(value):
                continue
            if quoted:
                if value.isascii() and not re.search(r"(?i)\b(?:password|key|token)\b.| (?:is|must) ", value):
                    yield span
            elif match["operator"] == "=" or (
                _CLAUSE_END.match(text, span[1]) and not JARGON.fullmatch(value)
            ):
                yield span


def _find_options(text: str) -> Iterator[Span]:
    for match in _OPTION.finditer(text):
        value, span, _ = value_of(match)
        is_plain_password = match["password"] and not DESCRIPTION.fullmatch(value)
        if is_literal(value) and (is_plain_password or _fits_name(match, value)):
            yield span


def _find_in_prose(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    for match in pattern.finditer(text):
        value, span, quoted = value_of(match)
        if not is_literal(value) or _UNIT.match(text, span[1]) or _follows(_NGINX_DIRECTIVE, match, 12):
            continue
        if match.groupdict().get("pin"):
            is_secret = value.isdigit() and len(value) >= 4
        elif not match["verb"] or (match["verb"] == " to" and not _follows(_SETTING, match, 60)):
            if " user " in match[0]:
                continue
            # Only adjacency links the two, as in "user admin, password hunter2".
            is_secret = bool(DIGIT.search(value)) and (
                looks_made_up(value, 6) and (looks_like_a_password(value) or not is_name(value))
                if match["password"]
                else looks_generated(value) and not match["key"]
            )
        elif not (
            quoted or looks_like_a_password(value) or looks_generated(value) or value.isdigit()
        ) and _GOES_ON.match(text, span[1]):
            is_secret = False
        elif _fits_name(match, value):
            is_secret = True
        elif match["verb"].strip() == "用" and not quoted:
            # It may as well name a tool.
            is_secret = False
        elif not match["password"] or DESCRIPTION.fullmatch(value) or JARGON.fullmatch(value):
            is_secret = False
        else:
            is_secret = quoted or (len(value) >= 5 and bool(_CLAUSE_END.match(text, span[1])))
        if is_secret:
            yield span


_PHRASE = re.compile(
    r"(?:pass ?phrase|password|(?:seed|recovery) phrase|mnemonic|助记词|口令|密码) ?(?:is:?|[:：=是]) ?[\"'“]?"
    r"((?-i:[a-z]{3,12}(?: [a-z]{3,12}){3,23}))(?=[\"'”.,。，\r\n]|\Z)",
    NOCASE,
)


def _find_phrases(text: str) -> Iterator[Span]:
    """Random words, which unlike a sentence have no small words between them."""
    for match in _PHRASE.finditer(text):
        words = match[1].split()
        grammar = sum(word in STOPWORDS or word.endswith(("ed", "ly", "ing")) for word in words)
        if grammar <= len(words) // 6:
            yield match.span(1)


def find_named(text: str) -> Iterator[Span]:
    yield from _find_phrases(text)
    yield from _find_assignments(text)
    yield from _find_in_prose(_ENGLISH_PROSE, text)
    if "--" in text:
        yield from _find_options(text)
    if not text.isascii():
        yield from _find_in_prose(_CHINESE_PROSE, text)
