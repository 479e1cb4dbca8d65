"""The settings as the home's files give them, for the daemon and for commands that must not start one."""

from __future__ import annotations

import contextlib
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.local.home import Home, write_atomically
from memoryd_protocol.settings import Settings, documentation, types_by_key


def in_force(home: Home, *, keep_copy: bool = False) -> tuple[Settings, str | None]:
    """With what is wrong with `config.toml`. A broken file must not switch on what the user had switched off."""
    last_good = home.run / "last-good.toml"
    try:
        settings = parse(text := read_text(home.config))
    except MemorydError as error:
        with contextlib.suppress(MemorydError):
            return parse(read_text(last_good)), str(error)
        return Settings(), str(error)
    with contextlib.suppress(OSError, MemorydError):
        if keep_copy and read_text(last_good) != text:
            write_atomically(last_good, text.encode())
    return settings, None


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


def parse(text: str) -> Settings:
    try:
        settings = _validated(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise MemorydError("refused", f"not valid TOML: {error}") from error
    if settings.timezone != "auto" and not is_timezone(settings.timezone):
        raise invalid("timezone", "must be `auto` or an IANA name such as Asia/Shanghai")
    if not is_timezone(settings.model.peak.timezone):
        raise invalid("model.peak.timezone", "must be an IANA name such as Asia/Shanghai")
    return settings


def is_timezone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, OSError):
        return False
    return True


def _validated(tables: Mapping[str, Any]) -> Settings:
    try:
        return codec.convert(tables, Settings)
    except MemorydError as error:
        if not error.field or "matching regex" not in error.message:
            raise
        # A pattern tells a person less than an example does.
        doc = documentation(types_by_key()[error.field.partition("[")[0]])
        example = doc.examples[0][0] if "[" in error.field else doc.examples[0]
        advice = f"{doc.extra['description']} For example: {example}"
        raise invalid(error.field, f"is not in the right form. {advice}") from None
