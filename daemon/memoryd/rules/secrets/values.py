"""What a value looks like by itself: a reference, a name, a chosen password or a generated key."""

import re
from itertools import pairwise

MASK = "[redacted]"
Span = tuple[int, int]
NOCASE = re.IGNORECASE | re.ASCII  # ASCII, so that \b also fires between a CJK character and a letter

# A bare value is printable ASCII up to a quote, or up to the next pair of a query or connection string.
VALUE = r"""(?:
      \\"(?P<escaped>[^"\\\n]*+)\\"
    | (?-i:b)?"(?P<double>(?:[^"\\\n]|\\.){0,8192})"
    | (?-i:b)?'(?P<single>[^'\n]*+)'
    | `(?P<ticked>[^`\n]*+)`
    | \*\*(?P<bold>[!-)+-~]++)\*\*
    | [“‘「『](?P<curly>[^“‘「『”’」』\n]*+)[”’」』]
    | ["']?(?P<bare>(?:[!#-%(-+\--:<-\[\]-_a-~]++
        |[&;,](?![\w\ -]{1,24}=)(?=[!#-&(-~])|\\(?![nr"])|'(?=\w)){1,256})
)"""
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
    | (?:sk-)?(?:[*.]+|x{3,})$ | (?:sk|gh[a-z])(?:-[a-z]{2,4})?[-_]$ | !(?:ref|sub|secret|vault)$
    | (?:~|\.{1,2})/ | /[a-z_.-]+(?:/[\w.@-]*+){1,20}$ | /[a-z]+$ | [a-z]:\\ | [a-z]{2,12}://
    | [\w./-]+\.(?:pem|key|json|ya?ml|toml|txt|env|pub|p12|md|py|js|ts)$ | \.env | id_(?:rsa|ed25519)$
    | \\[a-zA-Z] | \^?(?:\(\?|\.[*+]|\(\.[*+]|\(?\[\^|\(?\[[a-z0-9]-[a-z0-9]|\(\\[a-z]) | arn:aws | projects/[\w-]+/
    | (?:sk[-_]|gh[a-z]_)[a-z_-]{0,10}(?:x{3,}|\.{3}|\*{3,})[\w.*]{0,4}$ | (?:change|replace)[_-](?:me|this|with[\w-]*)$
    | [\w.+-]+@[a-z][a-z0-9-]*(?:\.[a-z0-9-]+)*\.(?:com|org|net|io|cn|dev|local|internal)$
    | (?:vault|ssm|keychain|keyring|file):[a-z/] | [a-z_]+(?:::|->)[a-z_:>-]+(?:$|\() | \d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?$
    | [\^~]\d+\.\d | \d{1,3}(?:\.\d{1,3}){3}(?::\d+)?$ | \[?(?:redacted|filtered|hidden|masked)\]?$
    | (?-i:[A-Za-z_]{2,}+\d?(?:\([a-z_]{2,}[=+,.(]|<['A-Z]|\[[A-Z0-9_]+\]$))
    | (?-i:[a-z_][A-Za-z_.]*+\[-?(?:[a-z_]{1,12}|\d{1,2})(?:[-+:]\w{0,6})?\]$) | \([a-z]+$
    | --[a-z] | /\{ | @[a-z]+\d{0,4}$
    | (?-i:[a-z][a-z0-9]*+(?:[._][a-z0-9]++)*+\([A-Za-z_.]*+(?:[(),]|$)) | (?:dict|list|tuple|set)\[
    | (?-i:[a-z@][a-z0-9./-]*@[v^~]?\d+\.\d+[\w.+-]*$) | [a-z]+(?:\.[a-z]+)+<[a-z]
    | v\d+(?:\.\d+){1,3}$ | \d{1,3}\.\d{1,3}\.\d{1,3}$
    """,
    NOCASE | re.VERBOSE,
)
JARGON = re.compile(
    r"(?:(?:sha|md|aes|rsa|hs|rs|es|utf|base|argon|pbkdf|oauth|ed|x|pkcs|rfc|iso|tls|ssl|sm|fido|wpa|ps"
    r"|fips|chacha|poly|secp|p|u?int|float)-?\d{1,5}(?:id)?|\d{1,4}(?=-[a-z]))"
    r"(?:\.\d{1,2}|[kr]1)?(?:-[a-z]+){0,3}|pkcs#\d+|[\d.,]{1,9}(?:[kmgt]i?b?|usd|rmb|cny|eur|%|x)(?:/[a-z]+)?"
    r"|[bs]crypt|jwt|uuid|hmac|1password|keepass|lastpass|bitwarden|github|gitlab|openai"
    r"|ghsa(?:-\w{4}){3}|vault|keychain|ldap|kerberos|totp|\d{1,4}(?:[-~]\d{1,3})?(?:ms|[smhdk]|min|days?"
    r"|bits?)|\d{1,2}[-~]\d{1,3}",
    NOCASE,
)
NO_VALUE = re.compile(
    r"true|false|yes|no|on|off|none|null|str|string|required|optional|todo|(?-i:Password)", NOCASE
)
# Words that follow "password:" or "password is" without being one.
DESCRIPTION = re.compile(
    r"""
      true|false|yes|no|on|off|none|null|nil|undefined|empty|blank|unset|n/a|todo|tbd
    | str|string|secretstr|bytes|int|bool|boolean|number|text|any|optional|varchar|await|new|bearer|basic
    | pass|password|passwd|pwd|token|secret|key|api_?key|value|[a-z_]*_(?:password|token|secret|key)(?:_pem
        |_bytes|_str)?

    | (?:in)?(?:correct|valid|secure|sufficient)|wrong|right|weak(?:er)?|strong(?:er)?|short(?:er)?
    | long(?:er)?|simple|complex|random|unique|different|identical|same|hidden|unknown|known|shown|given
    | (?:un)?(?:safe|necessary|clear)|mandatory|private|public|plain(?:text)?|cleartext|temporary|permanent
    | default|current|present|absent|broken|stolen|forgotten|written|chosen|enough|important|below|above
    | (?:else|some|no|any)where|there|here|stale|reset|ready|good|fine|okay|gone|lost|confidential|numeric
    | alphanumeric|(?:lower|upper)case|the|see|ask|not|in|is|and|or|for|to|flag|option|argument|parameter
    | [a-z-]+-(?:only|specific|free|based|safe|wide|side|use|time|proof) | (?:per|non|one|read|write|self)-[a-z-]+
    | sent|kept|lost|taken|built|read|what|where|which|that|this|mine|yours|theirs|static|dynamic|opaque|blank
    | nothing|something|whatever|unused|legacy|null(?:able)?|internal|external|local|global|manual|automatic
    | [a-z0-9]+-[a-z]{2,}ed | [a-z-]{2,}(?:ed|ing|[ai]ble|ly|ive|less|ous)
    """,
    NOCASE | re.VERBOSE,
)
_WORDS = re.compile(r"[A-Za-z][a-z]*(?:[-_/'][A-Za-z][a-z]*|[A-Z][a-z]{2,}){0,8}[!?]*|[A-Z]+[!?]*")
_ALPHANUMERIC = re.compile(r"[^\W_]")
DIGIT = re.compile(r"[0-9]")
LONG_RUN = re.compile(r"[A-Za-z0-9+/]{16}")


def is_literal(value: str) -> bool:
    """Tell an actual value from a variable, a placeholder, a path or an earlier mask."""
    return bool(_ALPHANUMERIC.search(value)) and not (value.startswith(MASK[:-1]) or _REFERENCE.match(value))


def looks_made_up(value: str, shortest: int) -> bool:
    """Tell `Fake-Pw-123` from words such as `case-sensitive` or `SHA-256`."""
    if len(value) < shortest or not value.isascii() or " " in value or JARGON.fullmatch(value):
        return False
    return not _WORDS.fullmatch(value) or (len(value) >= 24 and value.isalpha() and value.islower())


_SEPARATOR = re.compile(r"[-_./:]+")
_NAME_PART = re.compile(
    r"[a-z]{1,20}\d{0,2}|[A-Z]{1,20}\d{0,2}|\d{1,4}[a-z]{0,2}|20\d{6}|[a-z]\d{1,2}[a-z]{1,2}|20\d\d[qQhH]\d"
    r"|[a-z]*(?:[A-Z]{1,4}[a-z]{2,}){1,8}(?:V\d|[A-Z]{2,4}|Id)?|[A-Z][a-z]*\d{1,5}(?:[A-Z][a-z]{2,}){2,8}"
)
_UNSPEAKABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|q[b-df-kmnpr-tv-z][a-z]{3}")
_HASH = re.compile(r"(?:0x)?[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", NOCASE)
_RUN = re.compile(r"[A-Za-z0-9]+")
_SPOKEN = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])")
_VOWEL = re.compile(r"[aeiouyAEIOUY]")
_SPICED = re.compile(
    r"(?=.*[A-Za-z]{2}|.*[A-Z].*[a-z]|.*[a-z].*[A-Z])(?=.*\d)[\w.-]*+[!@#$%^&*+?~][\w!@#$%^&*+?~=.-]*"
)
_CODE_WITH_A_SIGN = re.compile(
    r"[\w.-]+@(?:[v^~]?\d{1,3}(?:\.[\dx]+)+|\d\d?|[a-z][a-z.-]*\d{0,2}(?:\.[a-z]+)*)|[a-z-]+#\d{1,5}|PR#\d+"
    r"|[#@$*~%&^][\w.-]+"
    r"|[\w-]+(?:\+[\w-]+)+|HEAD[~^]\d|[a-z_]+[*^%]\d+|[\w.-]+[~^]=[\d.]+|[a-z]+\d\d?\?|[\w.-]*\d[\w.-]*\*"
    r"|[\w.]+\d\+|[\w.$]+@[0-9a-f]{7,8}|(?:Issue|Bug|Ticket|MR)#\d+|[A-Z]\w+#[a-z]{3,}(?:[A-Z][a-z]+)*\d{0,2}"
)
_WORD_AND_NUMBER = re.compile(
    r"[A-Za-z][a-z]{2,}(?:[A-Z][a-z]+){0,3}\d{3,}|[A-Z][a-z]{2,}[_.]\d{3,}|[A-Za-z]{1,2}123\d+"
)
_NUMBERED_THING = re.compile(
    r"(?:error|err|http|port|issue|bug|ticket|node|host|server|user|win|windows|ubuntu|python|py|build|pr|status"
    r"|chrome|chromium|firefox|edge|safari|office|excel|cuda|centos|android|server|year|vlan|room)\d+",
    NOCASE,
)
_PRODUCT = re.compile(r"[a-z]?(?:[A-Z]{1,4}[a-z]{2,})+[A-Z]{0,3}\d{1,2}(?:[A-Z][a-z]{2,})+")
_UNMISTAKABLE = re.compile(
    r"[A-Z][a-z]{2,}(?:\d{3,}[!@#$]+|[@!$]\d{3,}[!@#$]*|[@#!$][A-Z][a-z]{2,}\d{2,}[!@#$]*)"
)
_LEET = re.compile(r"[A-Za-z]+(?:[013457]{1,2}[A-Za-z]+){2,}\d*|[A-Z][a-z]*[0134][a-z]{2,}\d*")


def is_name(value: str) -> bool:
    """Such as `postgres-auth-v2` or `colorPrimary`, but neither `hunter2` nor `Blue-Sky-42`."""
    parts = _SEPARATOR.split(value.strip("-_"))
    if not all(map(_is_word, parts)):
        return False
    if len(parts) == 1:
        return (value[0].isalpha() and value[-1].isalpha()) or value[-2:-1] == "V"
    return not (any(part.istitle() and part.isalpha() for part in parts) and any(map(str.isdigit, parts)))


def _is_word(part: str) -> bool:
    return bool(JARGON.fullmatch(part) or (_NAME_PART.fullmatch(part) and not _UNSPEAKABLE.search(part)))


def is_hash(value: str) -> bool:
    return bool(_HASH.fullmatch(value))


def is_random(value: str, shortest: int) -> bool:
    """Whether it holds that many characters which change between capitals, small letters and digits as no words do."""
    if len(value) < shortest:
        return False
    runs = [run for run in _RUN.findall(value[:512]) if not is_hash(run) and not _NAME_PART.fullmatch(run)]
    if len(joined := "".join(runs)) < shortest:
        return False
    sorts = [each.isdigit() + 2 * each.isupper() for each in joined]
    changes = sum(one != other for one, other in pairwise(sorts))
    spoken = sum(len(word) for word in _SPOKEN.findall(joined) if _VOWEL.search(word))
    return changes >= len(joined) / 4 and spoken < len(joined) * 0.62


def looks_generated(value: str) -> bool:
    """A key, which may be hexadecimal, so that only a label tells it from a hash."""
    return is_random(value, 14) or any(
        len(run) >= 16 and DIGIT.search(run) and not _SPOKEN.search(run.translate(_NO_HEX))
        for run in _RUN.findall(value)
    )


_NO_HEX = str.maketrans("abcdefABCDEF", "0" * 12)


def looks_like_a_password(value: str) -> bool:
    """So much that it need only be near a word such as "login": `Summer2024!`, `admin123`, `s3cr3t`, `x7Kp2mQ9`."""
    if not 6 <= len(value) <= 128 or JARGON.fullmatch(value) or _NUMBERED_THING.fullmatch(value):
        return False
    if _SPICED.fullmatch(value):
        return not _CODE_WITH_A_SIGN.fullmatch(value)
    if is_hash(value) or is_name(value) or _PRODUCT.fullmatch(value):
        return False
    return bool(_WORD_AND_NUMBER.fullmatch(value) or _LEET.fullmatch(value)) or (
        bool(re.fullmatch(r"[\w-]+", value)) and not value.isupper() and is_random(value, 8)
    )


def is_surely_a_password(value: str) -> bool:
    """With nothing around it to say so."""
    if not looks_like_a_password(value) or len(value) > 40:
        return False
    has_sign = re.search(r"\w[!#$*^%]\w", value) and not re.search(r"%[0-9A-F]{2}|[./]", value)
    return bool(_UNMISTAKABLE.fullmatch(value) or (has_sign and not value.islower() and is_random(value, 9)))


def is_word_and_number(value: str) -> bool:
    """A poor password, or as well the name of a user or a machine."""
    return bool(_WORD_AND_NUMBER.fullmatch(value))


def value_of(match: re.Match[str]) -> tuple[str, Span, bool]:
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
