"""Mask credentials in text, leaving every other character as it was.

Each rule finds candidates with a pattern and judges them in Python. A rejected candidate is skipped
whole, never rescanned, which keeps the work linear in the length of the text.
"""

from collections.abc import Callable, Iterator
from functools import partial

from memoryd.rules.secrets import labels, nearby, places, shapes
from memoryd.rules.secrets.values import MASK as MASK
from memoryd.rules.secrets.values import Span

_MAX_PASSES = 4
_PLAIN_WORD_CHARS = 12
_NAMES = (
    *(
        "pass",
        "pw",
        "key",
        "token",
        "secret",
        "cred",
        "_auth",
        "pin is",
        "pin code",
        "psk",
        "sk:",
        "sk=",
        "sk：",
    ),
    *(
        "码",
        " code is",
        "_salt",
        "密碼",
        "口令",
        "暗号",
        "钥",
        "鑰",
        "令牌",
        "授权码",
        "凭证",
        "凭据",
        "助记词",
        " phrase",
        "mnemonic",
    ),
)
_ALWAYS = ("",)
# A rule runs only if the lower-cased text holds one of its triggers.
_RULES: tuple[tuple[tuple[str, ...], Callable[[str], Iterator[Span]]], ...] = (
    (_ALWAYS, shapes.find_tokens),
    (("private key",), shapes.find_private_keys),
    (("://", "sig=", "signature="), places.find_in_urls),
    (("bearer ", "basic ", "authorization"), places.find_authorizations),
    (("cookie", " -b", "sess", ".sid"), places.find_cookies),
    ((" -", " /p:", "ctl ", "-cli "), places.find_in_commands),
    *(((word,), partial(places.find_idiom, word)) for word in places.IDIOMS),
    (_NAMES, labels.find_named),
    (_NAMES, nearby.find_in_columns),
)


def redact(text: str) -> str:
    """Return `text` with the value of each recognised secret replaced by `MASK`."""
    # As most fields of a record are.
    if len(text) <= _PLAIN_WORD_CHARS and text.isascii() and text.isalpha():
        return text
    # A mask can uncover a secret that was glued to the masked one, so look again until nothing changes.
    for _ in range(_MAX_PASSES):
        # What is known exactly goes first, so that a guess cannot take more than the secret.
        known = _without(text, _known(text))
        masked = _without(known, list(nearby.find_nearby(known)))
        if masked == text:
            break
        text = masked
    return text


def _known(text: str) -> list[Span]:
    lowered = text.lower()
    spans: list[Span] = []
    for triggers, find in _RULES:
        for trigger in triggers:
            if trigger in lowered:
                spans.extend(find(text))
                break
    return spans


def _without(text: str, spans: list[Span]) -> str:
    pieces: list[str] = []
    kept_from = 0
    for start, end in sorted(spans):
        if start >= kept_from:
            pieces += (text[kept_from:start], MASK)
        kept_from = max(kept_from, end)
    return "".join([*pieces, text[kept_from:]])
