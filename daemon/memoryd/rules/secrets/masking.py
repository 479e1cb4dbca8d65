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
# A mask can be longer than its secret, and must not take a field past the length that requests and imports allow.
_MOST_CHARS = (
    dict.fromkeys(("tags", "add_tags", "remove_tags"), 64)
    | dict.fromkeys(("title", "cues", "key", "bucket", "group", "groups", "name", "bound", "tools"), 200)
    | {"description": 500, "files": 1_000, "reason": 2_000}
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
    changes = {
        name: _fitted(safe, value, _MOST_CHARS.get(name))
        for name, value in stated
        if (safe := masked(value)) != value
    }
    # A bare value is a secret if its key or title says so: key "db_password", text "hunter2".
    if isinstance(text := changes.get("text", fields.get("text")), str) and len(text.split(maxsplit=1)) == 1:
        for label in filter(None, map(fields.get, ("key", "title"))):
            if redact(f"{label}: {text.strip()}").endswith(f": {MASK}"):
                changes["text"] = MASK
    return changes


def _fitted(safe: Any, original: Any, most: int | None) -> Any:
    if most and isinstance(safe, list | tuple):
        return type(safe)(_fitted(*pair, most) for pair in zip(safe, original, strict=True))
    if not most or not isinstance(safe, str) or len(safe) <= (most := max(most, len(original))):
        return safe
    # Half a mask would read as the user's own words.
    halved = safe.find(MASK, most - len(MASK) + 1, most + len(MASK) - 1)
    return safe[: most if halved < 0 else halved].rstrip()
