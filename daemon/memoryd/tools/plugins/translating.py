"""What the plugins' sets share: their schemas' parts, and turning their values into ours."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TypeVar

from memoryd.tools.definition import Arguments, Schema
from memoryd_protocol.errors import invalid

T = TypeVar("T")

STRING: Schema = {"type": "string"}
STRINGS: Schema = {"type": "array", "items": STRING}
NUMBER: Schema = {"type": "number"}
INTEGER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}


def chosen(name: str, value: object, options: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in options:
        raise invalid(name, f"must be one of {', '.join(options)}")
    return options[value]


def clamped(name: str, value: object, least: int, most: int) -> int:
    """The plugins take any number, and round it into range."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise invalid(name, "must be a number")
    return min(max(math.floor(value + 0.5), least), most)


def flag(arguments: Arguments, name: str) -> bool | None:
    """Takes the argument out."""
    if (value := arguments.pop(name, None)) is not None and not isinstance(value, bool):
        raise invalid(name, "must be true or false")
    return value


def only(arguments: Arguments, *names: str) -> Arguments:
    return {name: arguments[name] for name in names if name in arguments}
