"""JSON for a hook. As light as `home`.

`json` imports `re`, which takes a third as long as Python takes to start, and every other library takes longer.
So this calls the C code behind `json` directly, and a test holds the two to the same results.
"""

from __future__ import annotations

import _json
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_DEFAULTS: Any = SimpleNamespace(
    strict=True,
    object_hook=None,
    object_pairs_hook=None,
    array_hook=None,
    parse_float=float,
    parse_int=int,
    parse_constant=float,
)


def loads(content: bytes) -> Any:
    text = content.decode("utf-8", "replace").removeprefix("\ufeff").strip(" \t\r\n")
    try:
        value, end = _json.make_scanner(_DEFAULTS)(text, 0)
    # The second is what Python 3.11 raises for bad JSON when `json` has not been imported.
    except (StopIteration, SystemError):
        end = -1
    if end == len(text):
        return value
    # It is not JSON, and only `json` can say why.
    import json

    return json.loads(text)


def dumps(value: object) -> bytes:
    """ASCII, whatever the value holds."""
    encode = _json.make_encoder(
        None, _refuse, _json.encode_basestring_ascii, None, ":", ",", False, False, True
    )
    return "".join(encode(value, 0)).encode()


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} is not JSON")
