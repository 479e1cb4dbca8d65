"""Reading `config.toml`, and changing it without losing its comments."""

from __future__ import annotations

import contextlib
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

from memoryd.actors.settings import system
from memoryd.rules.settings import keys
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.local.home import Home, write_atomically
from memoryd_protocol.settings import Settings


def read(home: Home) -> Settings:
    text = read_text(home.config)
    settings = _parse(text)
    with contextlib.suppress(OSError, MemorydError):
        if read_text(_last_good_copy(home)) != text:
            write_atomically(_last_good_copy(home), text.encode())
    return settings


def last_good(home: Home) -> Settings:
    try:
        return _parse(read_text(_last_good_copy(home)))
    except MemorydError:
        return Settings()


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
    _parse(text)
    write_text(home.config, text)


def write_text(path: Path, text: str) -> None:
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        raise MemorydError("storage", f"cannot write {path}: {error.strerror}") from error


def read_text(path: Path) -> str:
    """A missing file is an empty one."""
    try:
        text = path.read_text("utf-8-sig")
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        text = None
    except OSError as error:
        raise MemorydError("storage", f"{path.name} cannot be read: {error.strerror}") from error
    # UTF-16 with no byte order mark passes for UTF-8, with NULs between its letters.
    if text is None or "\0" in text:
        raise MemorydError("refused", f"{path.name} is not UTF-8; save it as UTF-8")
    return text


def _parse(text: str) -> Settings:
    try:
        settings = keys.validated(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise MemorydError("refused", f"not valid TOML: {error}") from error
    if settings.timezone != "auto" and not system.is_timezone(settings.timezone):
        raise invalid("timezone", "must be `auto` or an IANA name such as Asia/Shanghai")
    if not system.is_timezone(settings.model.peak.timezone):
        raise invalid("model.peak.timezone", "must be an IANA name such as Asia/Shanghai")
    return settings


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


def _last_good_copy(home: Home) -> Path:
    return home.run / "last-good.toml"
