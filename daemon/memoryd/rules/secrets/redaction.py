"""Mask credentials in text, leaving every other character as it was.

Each rule finds candidates with a pattern and judges them in Python. A rejected candidate is skipped
whole, never rescanned, which keeps the work linear in the length of the text.
"""

import re
from collections.abc import Callable, Iterator

MASK = "[redacted]"

_Span = tuple[int, int]
_NOCASE = re.IGNORECASE | re.ASCII  # ASCII, so that \b also fires between a CJK character and a letter
_MAX_PASSES = 4


def redact(text: str) -> str:
    """Return `text` with the value of each recognised secret replaced by `MASK`."""
    # A mask can uncover a secret that was glued to the masked one, so look again until nothing changes.
    for _ in range(_MAX_PASSES):
        masked = _mask_once(text)
        if masked == text:
            break
        text = masked
    return text


def _mask_once(text: str) -> str:
    lowered = text.lower()
    spans: list[_Span] = []
    for triggers, find in _RULES:
        for trigger in triggers:
            if trigger in lowered:
                spans.extend(find(text))
                break
    pieces: list[str] = []
    kept_from = 0
    for start, end in sorted(spans):
        if start >= kept_from:
            pieces += (text[kept_from:start], MASK)
        kept_from = max(kept_from, end)
    return "".join([*pieces, text[kept_from:]])


# What a value looks like

_REFERENCE = re.compile(
    r"""
      \$(?: \{ | \( | env: | (?-i:[A-Z_][A-Z0-9_]*|[a-z_]+|[a-z]+(?:[A-Z][a-z]+){1,4})$ | \d$ )
    | \{\{ | \#\{ | \{[\w.\[\]]*\}?$ | %\w+%$ | %(?:\(\w+\))?s$ | <[^<>]*>$ | <[a-z_/|-]+$ | \[[a-z\ _-]*\]?$
    | (?:os\.environ|process\.env|import\.meta|env|secrets|vars?|self|this|settings|config|args)[.\[]
    | [a-z_][\w.:]*[(\[](?:$|[)"']|(?:[a-z_.]+|\d)[)\]]$) | [a-z]*+[_.][\w.]*+[(\[][a-z_.]+$
    | (?-i:[a-z_]+(?:\.[A-Za-z_]+){1,6})$ | [a-z_]++(?:\??\.[a-z_]++){1,8}\(
    | (?:option|optional|maybe|list|array|vec|promise|secret)<[a-z]
    | (?-i:[A-Z]+_(?:[A-Z0-9_]*_)?(?:KEY|TOKEN|SECRET|PASSWORD|PASS|PWD))$
    | (?:your|my)[_-][a-z_-]*(?:key|token|secret|password|here)$
    | (?:sk-)?(?:[*.]+|x{3,})$ | !(?:ref|sub|secret|vault)$
    | (?:~|\.{1,2})/ | /[a-z_.-]+(?:/[\w.@-]*+){1,20}$ | /[a-z]+$ | [a-z]:\\ | [a-z]{2,12}://
    | [\w./-]+\.(?:pem|key|json|ya?ml|toml|txt|env|pub|p12|md|py|js|ts)$ | \.env | id_(?:rsa|ed25519)$
    | v\d+(?:\.\d+){1,3}$ | \d{1,3}\.\d{1,3}\.\d{1,3}$
    """,
    _NOCASE | re.VERBOSE,
)
_JARGON = re.compile(
    r"(?:(?:sha|md|aes|rsa|hs|rs|es|utf|base|argon|pbkdf|oauth|ed|x|pkcs)-?\d{1,5}(?:id)?|\d{1,4}(?=-[a-z]))"
    r"(?:-[a-z]+){0,3}|[bs]crypt|jwt|uuid|hmac|1password|keepass|lastpass|bitwarden|github|gitlab|openai",
    _NOCASE,
)
_NO_VALUE = re.compile(r"true|false|yes|no|on|off|none|null|str|string|required|optional|todo", _NOCASE)
# Words that follow "password:" or "password is" without being one.
_DESCRIPTION = re.compile(
    r"""
      true|false|yes|no|on|off|none|null|nil|undefined|empty|blank|unset|n/a|todo|tbd
    | str|string|secretstr|bytes|int|bool|boolean|number|text|any|optional|varchar|await|new|bearer|basic
    | pass|password|passwd|pwd|token|secret|key|api_?key|value|[a-z_]*_(?:password|token|secret|key)
    | (?:in)?(?:correct|valid|secure|sufficient)|wrong|right|weak(?:er)?|strong(?:er)?|short(?:er)?
    | long(?:er)?|simple|complex|random|unique|different|identical|same|hidden|unknown|known|shown|given
    | (?:un)?(?:safe|necessary|clear)|mandatory|private|public|plain(?:text)?|cleartext|temporary|permanent
    | default|current|present|absent|broken|stolen|forgotten|written|chosen|enough|important|below|above
    | (?:else|some|no|any)where|there|here|stale|reset|ready|good|fine|okay|gone|lost|confidential|numeric
    | alphanumeric|(?:lower|upper)case|the|see|ask|not|in|is|and|or|for|to|flag|option|argument|parameter
    | [a-z-]{2,}(?:ed|ing|[ai]ble|ly|ive|less|ous)
    """,
    _NOCASE | re.VERBOSE,
)
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_/'][A-Za-z][a-z]*|[A-Z][a-z]{2,}){0,8}[!?]*|[A-Z]+[!?]*")
_ALPHANUMERIC = re.compile(r"[^\W_]")
_DIGIT = re.compile(r"[0-9]")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/]{16}")


def _is_literal(value: str) -> bool:
    """Tell an actual value from a variable, a placeholder, a path or an earlier mask."""
    return bool(_ALPHANUMERIC.search(value)) and not (value.startswith(MASK[:-1]) or _REFERENCE.match(value))


def _looks_made_up(value: str, shortest: int) -> bool:
    """Tell `Fake-Pw-123` from words such as `case-sensitive` or `SHA-256`."""
    if len(value) < shortest or not value.isascii() or " " in value or _JARGON.fullmatch(value):
        return False
    return not _WORDS.fullmatch(value) or (len(value) >= 24 and value.isalpha() and value.islower())


def _looks_generated(value: str) -> bool:
    return bool(_LONG_RUN.search(value) and _DIGIT.search(value))


# Keys that are known by their shape

_KEY_SHAPE = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?P<generic> sk-[\w-]{16,} )
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | gl(?:pat|rt|dt|ptt|cbt)-[\w-]{16,}
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b | LTAI[A-Za-z0-9]{12,} | AKID[A-Za-z0-9]{28,}
    | xox[abeprs]-\d[A-Za-z0-9-]{9,} | xapp-\d[A-Za-z0-9-]{9,}
    | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
    | [sr]k_(?:live|test)_[A-Za-z0-9]{12,} | whsec_[A-Za-z0-9]{20,}
    | npm_[A-Za-z0-9]{30,} | pypi-Ag[\w-]{20,} | hf_[A-Za-z0-9]{30,} | dckr_pat_[\w-]{20,}
    | (?:gsk_|xai-|pplx-|shpat_|dop_v1_)[A-Za-z0-9]{30,} | hvs\.[\w-]{24,} | AGE-SECRET-KEY-1[A-Z0-9]{40,}
    | SG\.[\w-]{16,32}\.[\w-]{30,}
    | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{16,}+){0,2}
    )""",
    re.ASCII | re.VERBOSE,
)
_KEY_PREFIXES = (
    *("sk-", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "glrt-", "gldt-", "glptt-", "glcbt-"),
    *("akia", "asia", "ltai", "akid", "xox", "xapp-", "aiza", "ya29.", "gocspx-", "k_live_", "k_test_"),
    *("whsec_", "npm_", "pypi-", "hf_", "gsk_", "xai-", "pplx-", "shpat_", "dop_v1_", "hvs.", "age-secret"),
    *("sg.", "eyj"),
)


def _find_shaped_keys(text: str) -> Iterator[_Span]:
    for match in _KEY_SHAPE.finditer(text):
        key = match[0]
        # "sk-" also starts names such as sk-learn-compatible-estimators.
        if not match["generic"] or ((_DIGIT.search(key) or _LONG_RUN.search(key)) and _is_literal(key)):
            yield match.span()


_PEM_BEGIN = re.compile(r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){0,80}")
_PEM_BREAK = r"(?:\s|\\[rn]){1,80}"
_PEM_CUT_BODY = re.compile(
    rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{{1,80}}{_PEM_BREAK}){{0,4}}"
    rf"(?:[A-Za-z0-9+/=]{{16,}}+|(?:MI|MH|b3Bl)[A-Za-z0-9+/=]++)(?:{_PEM_BREAK}[A-Za-z0-9+/=]{{16,}}+)*"
    r"(?:(?:\r?\n|\\n)[ \t]{0,80}[A-Za-z0-9+/=]++(?=[\r\n\\\"'…]|\.\.\.|\Z))?"
)


def _find_private_keys(text: str) -> Iterator[_Span]:
    for begin in _PEM_BEGIN.finditer(text):
        start = begin.end()
        end = text.find("-----", start)
        if end >= 0 and text.startswith("-----END", end):
            body = text[start:end].rstrip().removesuffix("\\n")
            if _LONG_RUN.search(body) or (" " not in body and _is_literal(body)):
                yield start, start + len(body)
        elif cut_body := _PEM_CUT_BODY.match(text, start):
            yield cut_body.span()


# Secrets that are known by their place

_URL_CREDENTIALS = re.compile(
    r"://(?P<user>[^\s:/?#\[\"'<>]{0,128}+):(?P<rest>(?:[^\s\"`:\u3000-\u9fff\uff00-\uffef]|:(?!//)){1,2048})"
)
_PORT = re.compile(r"(?:\d{1,5}|\$?\{\w+\}|\$\w+)(?:[/?,;)\]']|$)")
_CERTAIN_HOST = re.compile(r"@(?:localhost|[\w-]++[.:][\w.:-]++)(?:[/?,;)']|$)|@[\w-]++/[\w-]*+\?")
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+|/bot/v2/hook)"
    r"/([\w-]{16,})|api\.telegram\.org/bot\d+:([\w-]{30,})",
    re.ASCII,
)
_QUERY_SECRET = re.compile(r"[?&](?:key|sig|auth|(?:x-amz-|x-goog-)?signature)=([\w%+/=.~-]{12,})", _NOCASE)


def _find_in_urls(text: str) -> Iterator[_Span]:
    for match in _URL_CREDENTIALS.finditer(text):
        rest = match["rest"]
        if "@" not in rest or _PORT.match(rest):
            continue
        # Both a password and a path may hold an "@": stop at the first one that is surely before a host.
        host = _CERTAIN_HOST.search(rest)
        length = host.start() if host else rest.rindex("@")
        password = rest[:length]
        is_git_path = "@" in match["user"] and "/" in password
        if is_git_path or rest.startswith("@sha256:", length):
            continue
        if _is_literal(password) or re.fullmatch(r"[a-z]+\.[a-z]+", password):
            yield match.start("rest"), match.start("rest") + length
    for match in _WEBHOOK.finditer(text):
        yield match.span(1 if match[1] else 2)
    for match in _QUERY_SECRET.finditer(text):
        if _looks_made_up(match[1], 12) and _is_literal(match[1]):
            yield match.span(1)


_AUTHORIZATION = re.compile(
    r"\b(?:(?P<header>authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}(?:bearer|basic|token|bot) )"
    r"|(?P<scheme>bearer|basic) ) {0,4}(?P<value>[\w.~+/-]*[\w~+/-]=*)",
    _NOCASE,
)
_BASE64 = re.compile(r"(?=.*[a-z][A-Z])(?=.*[0-9=])(?:[A-Za-z0-9+/]{4}){2,256}[A-Za-z0-9+/=]{4}")


def _find_authorizations(text: str) -> Iterator[_Span]:
    for match in _AUTHORIZATION.finditer(text):
        value = match["value"]
        if match["header"]:
            is_secret = not _DESCRIPTION.fullmatch(value)
        elif match["scheme"].lower() == "basic":
            is_secret = bool(_BASE64.fullmatch(value))
        else:
            is_secret = _looks_made_up(value, 8)
        if is_secret and _is_literal(value):
            yield match.span("value")


# Secrets that are known by their name

# A bare value is printable ASCII up to a quote, or up to the next pair of a query or connection string.
_VALUE = r"""(?:
      \\"(?P<escaped>[^"\\\n]*+)\\"
    | (?-i:b)?"(?P<double>(?:[^"\\\n]|\\.){0,8192})"
    | (?-i:b)?'(?P<single>[^'\n]*+)'
    | `(?P<ticked>[^`\n]*+)`
    | \*\*(?P<bold>[!-)+-~]++)\*\*
    | [“‘「『](?P<curly>[^“‘「『”’」』\n]*+)[”’」』]
    | ["']?(?P<bare>(?:[!#-%(-+\--:<-\[\]-_a-~]++
        |[&;,](?![\w\ -]{1,24}=)(?=[!#-&(-~])|\\(?![nr"])|'(?=\w)){1,256})
)"""
_NAME = r"""(?:
      (?P<password>pass(?:word|wd|phrase|code)|(?<=[_.-])(?:pass|pwd?)|\bpwd)
    | (?P<credential>(?:api|access|secret|private|app|auth|master|account|signing|encryption)[_\ -]?key
        | (?:client|app|api|jwt)[_\ -]?secret | (?<=_)secret | (?:access|auth|refresh|api|bot)[_\ -]?token)
    | (?P<vague>token|secret|credentials?|\bpass|\bpw|(?<=_)auth)
    | (?P<key>(?<![a-z])key)
)"""
_NAME_FLAGS = _NOCASE | re.VERBOSE
_ASSIGNMENT = re.compile(
    rf"""(?=[abcejklmprst]){_NAME}(?:_?\d{{1,2}}|_(?:base|prod|production|staging|dev|test|old|new))?
    (?:[\\"'\]*`]{{0,3}}(?::\ str(?=\ =))?(?P<operator>[ \t]{{0,40}}(?::=|=>|=(?!=)|:(?!:)|：)(?:\*\*\ )?
    [ \t]{{0,40}})|>(?=[^<\s]{{1,200}}</)){_VALUE}""",
    _NAME_FLAGS,
)
_OPTION = re.compile(
    rf"(?<![\w-])--(?!no-)(?:[a-z]{{1,20}}-){{0,3}}{_NAME}\ {{1,4}}(?!-){_VALUE}", _NAME_FLAGS
)
_ENGLISH_PROSE = re.compile(
    rf"""(?=[abcejklmprst])(?:{_NAME}|\b(?P<pin>(?-i:PIN)(?:\ code)?))
    (?:\ (?:for|of|to|on)(?:\ [\w.@'/:-]{{1,40}}){{1,5}}?)??
    (?P<verb>(?:\ (?:is|was)|'s)(?:\ (?:now|still|just))?(?:\ (?:set|changed|reset)\ to)?:?
      | (?:\ has\ been)?(?:\ (?:set|changed|reset))?\ to)?
    \ {{1,4}}(?=[^\ ]{{0,80}}[\d"'`“*@\#$%!]|(?<=\ is\ )|(?<=\ is:\ )){_VALUE}""",
    _NAME_FLAGS,
)
_CHINESE_PROSE = re.compile(
    rf"""(?:(?P<password>密码|密碼|口令|password|pwd)
      | (?P<credential>密钥|秘钥|密鑰|私钥|令牌|授权码|凭证|api[_\ ]?key)
      | (?P<vague>token|secret)|(?P<key>\bkey))
    [*"”]{{0,2}}\ ?(?:现在|已经|已|默认|还|就|也|都|仍然|暂时|统一){{0,2}}
    (?P<verb>(?:是|为|為|(?:修改|改|换|设置|设|重置|更新)[成为]了?|用)\ ?[:：]?
      | (?<![a-z])(?<![a-z][*"\ ])[:：=])?
    (?:\*\*\ )?(?:(?<=[:：])\r?\n(?![\w-]{{1,40}}:))?[ \t\u3000]{{0,4}}
    (?(verb)|(?:(?<=[码碼令钥鑰牌])|(?<=[码碼令钥鑰牌]\ ))){_VALUE}""",
    _NAME_FLAGS,
)
_COMMAND = re.compile(
    rf"""\b(?:curl\ (?:(?!curl\ )[^\n|;]|(?<=\\)\n){{0,200}}?(?<=\s)(?:-u\ ?|--(?:proxy-)?user[\ =])
        ["']?[^\s:"']{{0,80}}:
      | (?:mysql|mysqldump|mysqladmin|mariadb)\ [^\n|;]{{0,120}}?(?<=\ )(?-i:-p)(?!\d+:\d)
      | sshpass\ -p\ ? | docker\ login[^\n|;]{{0,120}}?\ -p\ | redis-cli[^\n|;]{{0,120}}?\ -a[ ]
      | identified\ by\ (?=')
    ){_VALUE}""",
    _NAME_FLAGS,
)
_PUBLIC_KEY_NAME = re.compile(
    r"(?:public|pub|primary|foreign|sort|cache|partition|idempotency|object|page|next)[_ -]?$", _NOCASE
)
_FILE = re.compile(r"[\w.-]++(?:/[\w-]++)++\.[a-z]{2,4}")
_QUANTITY = re.compile(r"\$?\d{1,9}(?:[./]\d{1,9})?")
# "Change the token to x" gives a value, and "send the token to x" a place.
_SETTING = re.compile(r"\b(?:re)?set|chang|updat|rotat|switch", _NOCASE)
_NGINX_DIRECTIVE = re.compile(r"\b(?:proxy|fastcgi|uwsgi|scgi|grpc|memcached)_$", re.ASCII)
_CLAUSE_END = re.compile(r"[ \t]{0,40}(?:[\r\n.,;!)}#\"'，。；]|\Z)")
_UNIT = re.compile(r" ?(?:位|个|天|小时|分钟|秒|字|(?:bits?|bytes|char\w*|digits|seconds|tokens)\b)", _NOCASE)


def _value_of(match: re.Match[str]) -> tuple[str, _Span, bool]:
    """Return the value that ends `match`, its span, and whether it was quoted."""
    group = match.lastgroup or "bare"
    start = match.start(group)
    value = match[group]
    if group == "bare":
        value = value.rstrip(".,;:?")
        for opening, closing in ("()", "[]", "{}", "<>"):
            if opening not in value:
                value = value.rstrip(closing + ".")
        if (tag := value.find("</")) > 0:
            value = value[:tag]
    return value, (start, start + len(value)), group != "bare"


def _fits_name(match: re.Match[str], value: str) -> bool:
    """Judge a value by its looks alone: the vaguer the name, the more it must look like a secret."""
    if match["password"]:
        return _looks_made_up(value, 4)
    if _follows(_PUBLIC_KEY_NAME, match, 12):
        return False
    if match["key"]:
        return _looks_generated(value) and not (
            re.fullmatch(r"[0-9a-f]{40}", value) or _FILE.fullmatch(value)
        )
    return _looks_made_up(value, 6) and not (match["vague"] and _QUANTITY.fullmatch(value))


def _follows(pattern: re.Pattern[str], match: re.Match[str], chars: int) -> bool:
    """Whether `pattern` is in the text just before `match`."""
    return bool(pattern.search(match.string, max(0, match.start() - chars), match.start()))


def _find_assignments(text: str) -> Iterator[_Span]:
    for match in _ASSIGNMENT.finditer(text):
        value, span, quoted = _value_of(match)
        if not _is_literal(value) or value[0].isspace():
            continue
        is_variable = match[0][:3].isupper() and match["operator"] == "=" and not match["key"]
        if _fits_name(match, value):
            yield span
        elif match["password"] or match["credential"] or (is_variable and len(value) > 5):
            if (_NO_VALUE if quoted or is_variable else _DESCRIPTION).fullmatch(value):
                continue
            if quoted:
                if value.isascii() and not re.search(r"(?i)\b(?:password|key|token)\b.| (?:is|must) ", value):
                    yield span
            elif match["operator"] == "=" or (
                _CLAUSE_END.match(text, span[1]) and not _JARGON.fullmatch(value)
            ):
                yield span


def _find_options(text: str) -> Iterator[_Span]:
    for match in _OPTION.finditer(text):
        value, span, _ = _value_of(match)
        is_plain_password = match["password"] and not _DESCRIPTION.fullmatch(value)
        if _is_literal(value) and (is_plain_password or _fits_name(match, value)):
            yield span


def _find_in_commands(text: str) -> Iterator[_Span]:
    for match in _COMMAND.finditer(text):
        value, span, _ = _value_of(match)
        if _is_literal(value):
            yield span


def _find_in_prose(pattern: re.Pattern[str], text: str) -> Iterator[_Span]:
    for match in pattern.finditer(text):
        value, span, quoted = _value_of(match)
        if not _is_literal(value) or _UNIT.match(text, span[1]) or _follows(_NGINX_DIRECTIVE, match, 12):
            continue
        if match.groupdict().get("pin"):
            is_secret = value.isdigit() and len(value) >= 4
        elif not match["verb"] or (match["verb"] == " to" and not _follows(_SETTING, match, 60)):
            # Only adjacency links the two, as in "user admin, password hunter2".
            is_secret = bool(_DIGIT.search(value)) and (
                _looks_made_up(value, 6)
                if match["password"]
                else _looks_generated(value) and not match["key"]
            )
        elif _fits_name(match, value):
            is_secret = True
        elif not match["password"] or _DESCRIPTION.fullmatch(value) or _JARGON.fullmatch(value):
            is_secret = False
        else:
            is_secret = quoted or (len(value) >= 5 and bool(_CLAUSE_END.match(text, span[1])))
        if is_secret:
            yield span


def _find_named(text: str) -> Iterator[_Span]:
    yield from _find_assignments(text)
    yield from _find_in_prose(_ENGLISH_PROSE, text)
    if "--" in text:
        yield from _find_options(text)
    if not text.isascii():
        yield from _find_in_prose(_CHINESE_PROSE, text)


_NAMES = (
    *("pass", "pw", "key", "token", "secret", "credential", "_auth", "pin is", "pin code"),
    *("密码", "密碼", "口令", "钥", "密鑰", "令牌", "授权码", "凭证"),
)

# A rule runs only if the lower-cased text holds one of its triggers, so most messages meet no pattern at all.
_RULES: tuple[tuple[tuple[str, ...], Callable[[str], Iterator[_Span]]], ...] = (
    (_KEY_PREFIXES, _find_shaped_keys),
    (("private key",), _find_private_keys),
    (("://", "sig=", "signature="), _find_in_urls),
    (("bearer ", "basic ", "authorization"), _find_authorizations),
    (
        ("curl ", "mysql", "mariadb", "sshpass", "docker login", "redis-cli", "identified by"),
        _find_in_commands,
    ),
    (_NAMES, _find_named),
)
