"""Settings by dotted key."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Any

import msgspec

from memoryd_protocol.errors import MemorydError
from memoryd_protocol.settings import SettingInfo, Settings, documentation, types_by_key

_TYPES = types_by_key()


def flatten(settings: Settings) -> dict[str, Any]:
    tables = msgspec.to_builtins(settings)
    return {key: _look_up(tables, key) for key in _TYPES}


def describe(settings: Settings) -> list[SettingInfo]:
    values, defaults = flatten(settings), flatten(Settings())
    described = []
    for key, type_ in _TYPES.items():
        schema = msgspec.json.schema(type_)
        wording = documentation(type_).extra
        described.append(
            SettingInfo(key=key, value=values[key], default=defaults[key], schema=schema, **wording)
        )
    return described


def check_known(key: str) -> None:
    if key not in _TYPES:
        close = difflib.get_close_matches(key[:200], _TYPES, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise MemorydError("invalid_params", f"{key[:200]}: no such setting{hint}", key[:200])


def _look_up(tables: Mapping[str, Any], key: str) -> Any:
    head, _, rest = key.partition(".")
    return _look_up(tables[head], rest) if rest else tables[head]
