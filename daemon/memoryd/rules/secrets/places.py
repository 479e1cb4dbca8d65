"""Secrets that are known by their place: in an address, a header, a command or a call."""

import re
from collections.abc import Iterator
from itertools import pairwise

from memoryd.rules.secrets.values import (
    DESCRIPTION,
    NOCASE,
    VALUE,
    Span,
    is_literal,
    is_name,
    looks_generated,
    looks_made_up,
    value_of,
)

_URL_CREDENTIALS = re.compile(
    r"://(?P<user>[^\s:/?#\[\"'<>]{0,128}+):(?P<rest>(?:[^\s\"`:\u3000-\u9fff\uff00-\uffef]|:(?!//)){1,2048})"
)
_PORT = re.compile(r"(?:\d{1,5}|\$?\{\w+\}|\$\w+)(?:[/?,;)\]']|$)")
_CERTAIN_HOST = re.compile(r"@(?:localhost|[\w-]++[.:][\w.:-]++)(?:[/?,;)']|$)|@[\w-]++/[\w-]*+\?")
_WEBHOOK = re.compile(
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+|/bot/v2/hook"
    r"|infura\.io/v3|alchemy\.com/v2)"
    r"/([\w-]{16,})|api\.telegram\.org/bot\d+:([\w-]{30,})",
    re.ASCII,
)
_USER_IS_A_KEY = re.compile(r"://([\w-]{20,256}+):?@", re.ASCII)
_QUERY_SECRET = re.compile(
    r"[?&](?:key|sig|auth|ak|code(?==[\w-]{32})|appid(?==\w{32})|(?:x-amz-|x-goog-)?signature)=([\w%+/=.~-]{12,})",
    NOCASE,
)


def find_in_urls(text: str) -> Iterator[Span]:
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
        if is_literal(password) or re.fullmatch(r"[a-z]+\.[a-z]+", password):
            yield match.start("rest"), match.start("rest") + length
    yield from (match.span(1) for match in _USER_IS_A_KEY.finditer(text) if looks_generated(match[1]))
    for match in _WEBHOOK.finditer(text):
        yield match.span(1 if match[1] else 2)
    for match in _QUERY_SECRET.finditer(text):
        if looks_made_up(match[1], 12) and is_literal(match[1]) and not is_name(match[1]):
            yield match.span(1)


_AUTHORIZATION = re.compile(
    r"\b(?:(?P<header>authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}(?:bearer|basic|token|bot|api-?key|key|ssws) )"
    r"|(?P<scheme>bearer|basic) ) {0,4}(?P<value>[\w.~+/-]*[\w~+/-]=*)",
    NOCASE,
)
_BASE64 = re.compile(r"(?=.*[a-z][A-Z])(?=.*[0-9=])(?:[A-Za-z0-9+/]{4}){2,256}[A-Za-z0-9+/=]{4}")


def find_authorizations(text: str) -> Iterator[Span]:
    for match in _AUTHORIZATION.finditer(text):
        value = match["value"]
        if match["header"]:
            is_secret = not DESCRIPTION.fullmatch(value)
        elif match["scheme"].lower() == "basic":
            is_secret = bool(_BASE64.fullmatch(value))
        else:
            is_secret = looks_made_up(value, 8) and not is_name(value)
        if is_secret and is_literal(value):
            yield match.span("value")


_COOKIES = re.compile(
    r"""(?:cookies?["']?[ ]?(?:[:：=]|是|is)|--cookie|[ ]-b)[ ]{0,4}["'`]?([^\n"'`]{1,8192})""", NOCASE
)
_COOKIE = re.compile(r"(?<![\w.-])([\w.-]{1,64}+)=([!#-&(-+\--:<-~]++)", re.ASCII)
_SESSION_NAME = re.compile(r"sess|sid$|auth|token|jwt|login|remember|csrf|xsrf|ticket", NOCASE)
_SESSION_COOKIE = re.compile(
    r"\b(?:JSESSIONID|PHPSESSID|SESSDATA|connect\.sid|sessionid)=([\w%.:-]{12,})", re.ASCII
)


def find_cookies(text: str) -> Iterator[Span]:
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            name, value = cookie.groups()
            is_session = _SESSION_NAME.search(name) and looks_made_up(value, 6) and not is_name(value)
            if is_literal(value) and (is_session or looks_generated(value)):
                yield cookie.span(2)
    yield from (match.span(1) for match in _SESSION_COOKIE.finditer(text) if looks_generated(match[1]))


# A command that takes a password, and what comes just before that.
_OPTIONS = {
    "curl": r"""(?:(?-i:-[a-zA-Z]{0,5}[uU])[ ]?|--(?:proxy-)?user[ =])["']?[^\s:"']{0,80}:""",
    "https?|xh": r"""(?:-a|--auth)[ =]["']?[^\s:"']{1,80}:""",
    r"mysql(?:dump|admin|sh|import)?|mariadb(?:-dump)?|7za?|(?:un)?rar": r"(?-i:-p)(?!\d+:\d)",
    "sshpass": r"(?<=sshpass[ ])-p[ ]?",
    "(?:docker|podman|az|oc|cf|registry|nerdctl)[ ]login": r"(?-i:-p)[ ]",
    "mongo(?:sh|dump|restore|export|import)?|cqlsh|beeline": r"(?-i:-p)[ ]",
    "redis-cli|valkey-cli": r"(?:-a|auth)[ ]",
    "sqlcmd|bcp|mosquitto_[ps]ub|(?:un)?zip|ipmitool": r"(?-i:-P)[ ]",
    "ldap(?:search|add|modify|whoami|delete)": r"(?-i:-w)[ ]",
    "smbclient|rpcclient": r"""-U[ ]["']?[^\s%]{1,64}%""",
    "htpasswd": r"-[a-z]{0,4}b[a-z]{0,4}[ ](?:\S{1,200}[ ]){1,2}(?=\S+[ ]?(?:$|[\n|>&;]))",
    "rabbitmqctl": r"(?:add_user|change_password)[ ]\S{1,64}[ ]",
    "openssl": r"(?:-k[ ]|pass:)",
    "keytool|jarsigner": r"-(?:src|dest)?(?:store|key)pass[ ]",
    "ssh-keygen": r"(?-i:-[NP])[ ]",
    "xfreerdp3?": r"/p:",
    "lftp": r"-u[ ][^\s,]{1,64},",
}
_COMMANDS = [
    (re.compile(rf"\b(?:{names})(?=[ ])", NOCASE), rf"(?<=\s)(?:{before}){VALUE}")
    for names, before in _OPTIONS.items()
]
_ANY_COMMAND = re.compile(rf"\b(?:{'|'.join(_OPTIONS)})[ ]", NOCASE)
_ARGUMENTS = re.compile(r"(?:\\\r?\n|[^\n|]){0,400}")


def find_in_commands(text: str) -> Iterator[Span]:
    for command, following in pairwise([*_ANY_COMMAND.finditer(text), None]):
        assert command
        arguments = _ARGUMENTS.match(text, command.end(), following.start() if following else len(text))
        option = next(option for name, option in _COMMANDS if name.match(command[0]))
        pattern = re.compile(option, NOCASE | re.VERBOSE)
        if arguments and (found := pattern.search(text, command.end(), arguments.end() + 2)):
            value, span, _ = value_of(pattern.match(text, found.start()) or found)
            if is_literal(value):
                yield span


# Each has a word that the text must hold, and a pattern whose group is the password.
IDIOMS = {
    "identified ": r"""identified (?:with \w{1,40} )?by ['"]([^'"\n]{1,200})['"]""",
    "@tcp(": r"(?<![\w.-])[\w.-]{1,64}+:((?:(?!@tcp\()[^\s:]){1,128})@tcp\(",
    "@unix(": r"(?<![\w.-])[\w.-]{1,64}+:((?:(?!@unix\()[^\s:]){1,128})@unix\(",
    "jdbc:oracle": r"jdbc:oracle:\w{1,8}:\w{1,64}/([^\s@]{1,128})@",
    "sqlplus": r"sqlplus (?:-\w )?\w{1,64}/([^\s@]{1,128})",
    "chpasswd": r"""echo ["']?[\w.-]{1,64}:([^\s"']{1,128})["']? ?\| ?(?:sudo )?chpasswd""",
    "stdin": r"""(?:echo|printf) (?:-n )?["']?([^\s"']{1,256})["']? ?\|[^|\n]{0,120}?(?:password-|passwd --)stdin""",
    "sudo -s": r"""echo ["']?([^\s"']{1,128})["']? ?\| ?sudo (?-i:-S)""",
    "auth": r"""(?:auth ?= ?|(?:basic|digest)_?auth)\(["'][^"'\n]{1,80}["'], ?["']([^"'\n]{1,200})["']""",
    "login(": r"""login\(["'][^"'\n]{1,80}["'], ?["']([^"'\n]{1,200})["']""",
    "connect": r"""connect(?:ion)?\((?:["']?[^"'\n,]{1,200}["']?, ?)["']\w{1,40}["'], ?["']([^"'\n]{1,200})["']""",
    "otp ": r"otp (?:secret|seed|key)(?: is|:)? ((?-i:[A-Z2-7]{16,64}))\b",
    " pass ": r"\buser(?:name)?:? [\w.@-]{1,64}+,? pass ((?=[a-z]{0,32}\d)[a-z][!-+/-~]{5,64})",
    "wandb login": r"wandb login (?:--relogin )?([0-9a-f]{40})",
    "enable secret": r"(?m:^)enable secret (?:\d )?(\S{1,200})",
    **{
        word: rf"""(?m:^[ \t]{{0,40}}|--|set ){word} ["']?([^\s"']{{1,200}})["']?(?![ ]*[^\s-])"""
        for word in ("requirepass", "masterauth", "bindpw", "rootpw")
    },
    ":5432:": r"(?m:^)[ \t]{0,40}[\w.*-]{1,200}:5432:[\w*-]{1,64}:[\w*-]{1,64}:(\S{1,200})",
}


def find_idiom(word: str, text: str) -> Iterator[Span]:
    for match in re.finditer(IDIOMS[word], text, NOCASE):
        if is_literal(match[1]) and match[1].lower() not in ("password", "pass"):
            yield match.span(1)
