"""Keys that are known by their shape: vendors' tokens and private keys."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import orjson

from memoryd.rules.secrets.values import LONG_RUN, Span, is_literal, is_name, looks_generated

_CANDIDATE = re.compile(r"[\w$][\w.~+/=:!|-]{17,2047}", re.ASCII)
_START = re.compile(r"(?<![A-Za-z0-9])[A-Za-z0-9]")
_REST = re.compile(r"[\w-]*+(?:[.+/][\w-]{8,}+)*+=*+", re.ASCII)
# What the rule set lacks, or knows only beside the vendor's name or at its full length.
_OTHER_TOKEN = re.compile(
    r"""(?<![A-Za-z0-9])(?:
      (?:AKIA|ASIA)[A-Z0-9]{16}\b | LTAI[A-Za-z0-9]{12,} | AKID[A-Za-z0-9]{28,} | AKLT[\w-]{20,} | SEC[0-9a-f]{64}
    | (?P<loose>(?:sk-|ya29\.|GOCSPX-|whsec_|pypi-|AIza|tvly-|secret_|tskey-|dp\.[a-z]{2}\.|bce-v3/|1//0)[\w./-]{16,})
    | [0-9a-f]{32}\.[A-Za-z0-9]{16}\b | \d{8,10}:AA[\w-]{30,} | [MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,38}\b
    | (?:key|fc)-[0-9a-f]{32}\b | NRAK-[A-Z0-9]{27} | pat-(?:na|eu)\d-[0-9a-f-]{36} | [0-9a-f]{32}-us\d\d?\b
    | (?<![_-])eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{16,}+){0,2}
    )""",
    re.ASCII | re.VERBOSE,
)


@cache
def _vendors() -> tuple[re.Pattern[str], re.Pattern[str], dict[str, list[str]]]:
    """Any keyword, any keyword that is a prefix, and the patterns by keyword. Each is compiled when it is first met."""
    patterns: dict[str, list[str]] = {}
    for rule in orjson.loads((files(__package__) / "vendor_tokens.json").read_bytes())["rules"].values():
        for keyword in rule["keywords"]:
            patterns.setdefault(keyword, []).append(rule["pattern"])
    keywords = sorted(patterns, key=len, reverse=True)
    prefixes = [each for each in keywords if len(each) >= 3 and (each[-1] in "_-." or each.startswith("xox"))]
    prefixes = [each for each in prefixes if each not in ("api-", "re_", "sc_", "ext_", "pat.", "sat.")]
    return (
        re.compile("|".join(map(re.escape, keywords))),
        re.compile(f"(?<![a-z0-9])(?:{'|'.join(map(re.escape, prefixes))})"),
        patterns,
    )


def find_tokens(text: str) -> Iterator[Span]:
    """The vendors' patterns see one bounded word at a time, so none can be slow on a long text."""
    for candidate in _CANDIDATE.finditer(text):
        if looks_generated(candidate[0]) or LONG_RUN.search(candidate[0]):
            for start, end in _in_word(candidate[0]):
                yield candidate.start() + start, candidate.start() + end
    for match in _OTHER_TOKEN.finditer(text):
        # "sk-" also starts names, such as the branch sk-1234-fix-the-login.
        if not match["loose"] or _is_filled(match[0]):
            yield match.start(), match.start() + len(match[0].rstrip("."))


def _in_word(word: str) -> Iterator[Span]:
    keyword, prefix, patterns = _vendors()
    lowered = word.lower()
    for pattern in {each for found in keyword.findall(lowered) for each in patterns[found]}:
        for match in re.finditer(pattern, word):
            start, end = match.span(1 if match.re.groups and match[1] else 0)
            if _START.match(word, start + (word[start] in "$_")) and _is_filled(word[start:end]):
                yield start, _end(word, end)
    # One that was cut short, or whose vendor has changed its length.
    if found := prefix.search(lowered):
        end = _end(word, found.end())
        if looks_generated(word[found.end() : end]):
            yield found.start(), end


def _end(word: str, start: int) -> int:
    rest = _REST.match(word, start)
    return rest.end() if rest else start


def _is_filled(token: str) -> bool:
    """Neither a placeholder nor a name that begins as a token does."""
    return (
        len(set(token[-16:])) > 3 and not is_name(token) and (looks_generated(token) or token[-16:].isalnum())
    )


_PEM_BEGIN = re.compile(r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){0,80}")
_PEM_BREAK = r"(?:\s|\\[rn]){1,80}"
_PEM_CUT_BODY = re.compile(
    rf"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{{1,80}}{_PEM_BREAK}){{0,4}}"
    rf"(?:[A-Za-z0-9+/=]{{16,}}+|(?:MI|MH|b3Bl)[A-Za-z0-9+/=]++)(?:{_PEM_BREAK}[A-Za-z0-9+/=]{{16,}}+)*"
    r"(?:(?:\r?\n|\\n)[ \t]{0,80}[A-Za-z0-9+/=]++(?=[\r\n\\\"'…]|\.\.\.|\Z))?"
)


def find_private_keys(text: str) -> Iterator[Span]:
    for begin in _PEM_BEGIN.finditer(text):
        start = begin.end()
        end = text.find("-----", start)
        if end >= 0 and text.startswith("-----END", end):
            body = text[start:end].rstrip().removesuffix("\\n")
            if LONG_RUN.search(body) or (" " not in body and is_literal(body)):
                yield start, start + len(body)
        elif cut_body := _PEM_CUT_BODY.match(text, start):
            yield cut_body.span()
