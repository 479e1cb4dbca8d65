"""The endpoint's key. It is read for each call, so that a new one needs no restart."""

from __future__ import annotations

import os
from pathlib import Path

from memoryd_protocol.models import SAVED_KEY_PREFIX
from memoryd_protocol.settings import ModelSettings

_MAX_BYTES = 16_384


class UnusableKeyError(Exception):
    """Its message never holds the key."""


def read_key(settings: ModelSettings) -> str:
    """Empty if there is none, as for a local server."""
    key = os.environ.get(settings.key_env, "").strip()
    if not key and settings.key_file:
        key = _read(settings.key_file, "model.key_file")
    elif not key and (folder := os.environ.get("CREDENTIALS_DIRECTORY")):
        credential = Path(folder, "api-key")
        key = _read(str(credential), "the credential api-key") if os.path.exists(credential) else ""
    if not key and not settings.key_file:
        key = os.environ.get(SAVED_KEY_PREFIX + settings.key_env, "")
    if not (key.isascii() and key.isprintable() and len(key) < _MAX_BYTES):
        raise UnusableKeyError("the key is not one line of ASCII")
    return key


def _read(path: str, name: str) -> str:
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(_MAX_BYTES).decode("utf-8-sig").strip()
    except (OSError, ValueError, RuntimeError) as error:
        raise UnusableKeyError(f"{name} cannot be read ({type(error).__name__})") from None
