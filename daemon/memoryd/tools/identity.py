"""memory_read_user."""

from __future__ import annotations

from memoryd.rules.secrets.redaction import redact
from memoryd.rules.text.containers import escape, wrap
from memoryd.rules.text.phrases import Phrase
from memoryd.tools.definition import Arguments, Call, Definition
from memoryd_protocol import methods

_EMPTY = Phrase(
    "user.md is empty; only the user writes it. Try {recall}.",
    "user.md 是空的，它只由用户本人撰写。可试试 {recall}。",
)


async def _read_user(call: Call, _: Arguments) -> str:
    profile = (await call.method(methods.IDENTITY_GET, {})).user.strip()
    return wrap("identity-data", escape(redact(profile))) if profile else call.say(_EMPTY)


READ_USER = Definition(
    "memory_read_user",
    Phrase(
        "Read the profile that the user wrote, before advice that depends on the person.",
        "读取用户亲自撰写的画像。在给出因人而异的建议之前使用。",
    ),
    _read_user,
    {},
    effect="reads",
)
