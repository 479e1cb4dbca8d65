"""Reading a list out of a model's reply, which may be fenced or have prose around it."""

from __future__ import annotations

import contextlib
from typing import Any

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError


class UnusableError(Exception):
    """The message is shown to the model and kept with the run, so it never quotes the reply."""


def items(reply: str, key: str) -> list[dict[str, Any]]:
    """The objects under `key`, or in a bare list. Never a part of a list that was cut off."""
    found = _between(reply, "{", "}")
    if isinstance(found, dict) and key in found:
        found = found[key]
    else:
        found = _between(reply, "[", "]") if "{" not in reply.partition("[")[0] else None
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise UnusableError(f'it is not complete JSON of the form {{"{key}": [{{…}}]}}')
    return [{name: value for name, value in each.items() if value is not None} for each in found]


def _between(text: str, opening: str, closing: str) -> object:
    with contextlib.suppress(MemorydError, ValueError):
        return codec.loads(text[text.index(opening) : text.rindex(closing) + 1].encode())
    return None
