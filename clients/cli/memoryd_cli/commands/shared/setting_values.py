"""A setting's value as a person types and reads it. Limits are the daemon's to check."""

import json
import math
import shlex
from collections.abc import Callable
from functools import partial

from memoryd_cli.errors import CommandError
from memoryd_protocol.settings import SettingInfo

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def _number(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return int(number) if number.is_integer() else number


def _json(shape: type, text: str) -> object:
    if not isinstance(value := json.loads(text), shape):
        raise ValueError(text)
    return value


# By JSON Schema type: what to call it, and how to read it.
_READERS: dict[str, tuple[str, Callable[[str], object]]] = {
    "boolean": ("true or false", lambda text: _BOOLEANS[text.lower()]),
    "integer": ("a whole number", int),
    "number": ("a number", _number),
    "array": ("a JSON list", partial(_json, list)),
    "object": ("a JSON object", partial(_json, dict)),
    "string": ("text", str),
}


def parse(text: str, setting: SettingInfo) -> object:
    expected = []
    for schema in setting.schema.get("anyOf", [setting.schema]):
        for choice in schema.get("enum", ()):
            if spell(choice) == text:
                return choice
            expected.append(spell(choice))
        if "enum" not in schema and schema.get("type") in _READERS:
            name, read = _READERS[schema["type"]]
            try:
                return read(text)
            except (KeyError, ValueError):
                expected.append(name)
    raise CommandError(f"{setting.key} takes {' or '.join(expected)}, not {text!r}.{_example(setting)}")


def _example(setting: SettingInfo) -> str:
    """A sentence to append, or nothing."""
    examples = setting.schema.get("examples")
    return f" For example: {shlex.quote(spell(examples[0]))}" if examples else ""


def spell(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
