"""Masking the secrets in a whole message, so that no single field can be forgotten."""

from __future__ import annotations

from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from memoryd.rules.secrets.redaction import MASK, redact

T = TypeVar("T")
# These identify something; changing them would make it something else.
_NAMES = frozenset(
    {"session", "cwd", "id", "ids", "target", "request_id", "replaces", "project", "to", "ref", "at", "agent"}
    | {"keep", "retire", "digest", "aliases", "folder", "path", "sources", "about", "superseded_by"}
    | {"drop", "to_project", "to_session"}
)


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
    changes = {name: safe for name, value in stated if (safe := masked(value)) != value}
    # A bare value is a secret if its key or title says so: key "db_password", text "hunter2".
    if isinstance(text := changes.get("text", fields.get("text")), str) and len(text.split(maxsplit=1)) == 1:
        for label in filter(None, map(fields.get, ("key", "title"))):
            if redact(f"{label}: {text.strip()}").endswith(f": {MASK}"):
                changes["text"] = MASK
    return changes
