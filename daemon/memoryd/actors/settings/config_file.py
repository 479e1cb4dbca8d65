"""Changing `config.toml` without losing its comments."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from memoryd.rules.settings import keys
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.local.home import Home, write_atomically
from memoryd_protocol.local.saved_settings import parse, read_text


def change(home: Home, values: Mapping[str, Any]) -> None:
    """All of `values` or none of them."""
    # Imported here because only a change needs it, and it would slow every start.
    import tomlkit.exceptions

    try:
        document = tomlkit.parse(read_text(home.config))
    except tomlkit.exceptions.TOMLKitError as error:
        raise MemorydError("refused", f"{home.config} is not valid TOML; mend it first: {error}") from error
    for key, value in values.items():
        keys.check_known(key)
        try:
            _assign(document, key, value)
        except tomlkit.exceptions.ConvertError:
            raise invalid(key, "cannot hold null") from None
    text = tomlkit.dumps(document)
    parse(text)
    write_text(home.config, text)


def write_text(path: Path, text: str) -> None:
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise MemorydError("storage", f"cannot write {path}: {error.strerror}") from error


def _assign(table: MutableMapping[str, Any], key: str, value: Any) -> None:
    name, _, rest = key.partition(".")
    if not rest and value is None:
        table.pop(name, None)
    elif not rest:
        table[name] = value
    elif isinstance(table.get(name), MutableMapping):
        _assign(table[name], rest, value)
    elif value is not None:
        nested: dict[str, Any] = {}
        _assign(nested, rest, value)
        table[name] = nested
