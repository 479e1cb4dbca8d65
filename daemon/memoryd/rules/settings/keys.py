"""Settings by dotted key."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

import msgspec

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.settings import SettingInfo, Settings, types_by_key

_TYPES = types_by_key()


def flatten(settings: Settings) -> dict[str, Any]:
    tables = msgspec.to_builtins(settings)
    return {key: _look_up(tables, key) for key in _TYPES}


def describe(settings: Settings) -> list[SettingInfo]:
    values, defaults = flatten(settings), flatten(Settings())
    described = []
    for key, type_ in _TYPES.items():
        schema = msgspec.json.schema(type_)
        wording = _doc(key).extra
        described.append(
            SettingInfo(key=key, value=values[key], default=defaults[key], schema=schema, **wording)
        )
    return described


def validated(tables: Mapping[str, Any]) -> Settings:
    try:
        return codec.convert(tables, Settings)
    except MemorydError as error:
        if not error.field or "matching regex" not in error.message:
            raise
        # A pattern tells a person less than an example does.
        doc = _doc(error.field.partition("[")[0])
        example = doc.examples[0][0] if "[" in error.field else doc.examples[0]
        advice = f"{doc.extra['description']} For example: {example}"
        raise invalid(error.field, f"is not in the right form. {advice}") from None


def check_known(key: str) -> None:
    if key not in _TYPES:
        close = difflib.get_close_matches(key[:200], _TYPES, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise MemorydError("invalid_params", f"{key[:200]}: no such setting{hint}", key[:200])


def _doc(key: str) -> Any:
    return next(meta for meta in _TYPES[key].__metadata__ if meta.extra)


def _look_up(tables: Mapping[str, Any], key: str) -> Any:
    head, _, rest = key.partition(".")
    return _look_up(tables[head], rest) if rest else tables[head]
