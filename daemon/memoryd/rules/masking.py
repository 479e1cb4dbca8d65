"""Masking the secrets in a whole message, so that no single field can be forgotten."""

from __future__ import annotations

from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from memoryd.rules.redaction import redact

T = TypeVar("T")
# These identify something; changing them would make it something else.
_NAMES = frozenset({"session", "cwd", "id", "ids", "request_id", "replaces", "project", "to", "ref", "at"})


def masked(value: T) -> T:
    if isinstance(value, str):
        return cast(T, redact(value))
    if isinstance(value, list | tuple):
        return cast(T, type(value)(map(masked, value)))
    if isinstance(value, dict):
        return cast(T, value | _masked_fields(value))
    if isinstance(value, Struct) and (changes := _masked_fields(asdict(value))):
        return cast(T, replace(value, **changes))
    return value


def _masked_fields(fields: dict[str, Any]) -> dict[str, Any]:
    stated = ((name, value) for name, value in fields.items() if value and name not in _NAMES)
    return {name: safe for name, value in stated if (safe := masked(value)) != value}
