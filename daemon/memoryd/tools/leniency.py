"""Arguments as models send them. One that is refused is retried unchanged, so what is plain is accepted."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError

Schema = dict[str, Any]

# In these, "null" may be meant as a word.
_PROSE = ("text", "content", "title", "query")
# Of the rest, an empty list is a choice: no tags, or no groups.
_FILTERS = ("sources", "kind")
_COMMA = re.compile("[,，]")
_BRACKETED = re.compile(r"\[(.*[,，'\"].*)\]", re.DOTALL)


def is_left_out(name: str, value: object) -> bool:
    if isinstance(value, str):
        return not value.strip() or (value == "null" and name not in _PROSE)
    return value is None or (value == [] and name in _FILTERS)


def as_meant(value: Any, schema: Schema) -> Any:
    """What cannot be read as the schema's type stays as it is, for the method to explain."""
    match schema.get("type"), value:
        case _, None:
            return None
        case "array", _:
            items = schema["items"]
            return [as_meant(each, items) for each in _listed(value, items)]
        case "object", str():
            return _json(value, dict)
        case "boolean", str() | int():
            return {"true": True, "1": True, "false": False, "0": False}.get(
                str(value).strip().lower(), value
            )
        case "integer" | "number", str() | float():
            number = _json(value, int | float) if isinstance(value, str) else value
            return int(number) if isinstance(number, float) and number.is_integer() else number
        case "string", int() | float() if not isinstance(value, bool):
            return str(value)
        case "string", str() if "enum" in schema and (value.startswith("[") or _COMMA.search(value)):
            # Some filters take one choice or several.
            choices = _listed(value, schema)
            return choices[0] if len(choices) == 1 else choices
    return value


def _listed(value: Any, items: Schema) -> list[Any]:
    if isinstance(value, str):
        value = _json(value, list | dict)
    if isinstance(value, list):
        return value
    if not isinstance(value, str) or items.get("type") == "object":
        return [value]
    if bracketed := _BRACKETED.fullmatch(value.strip()):
        parts = [part.strip().strip("'\"") for part in _COMMA.split(bracketed[1])]
    else:
        parts = [part.strip() for part in _COMMA.split(value)]
    return list(filter(None, parts))


def _json(text: str, wanted: Any) -> Any:
    with contextlib.suppress(MemorydError):
        codec.check_depth(value := codec.loads(text.encode()))
        if isinstance(value, wanted):
            return value
    return text
