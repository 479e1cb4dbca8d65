"""What a write or an edit makes of a memory: defaults, inheritance, merging and automatic pins."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from msgspec.structs import replace

from memoryd.rules.memory.appraisal import guess_kind, score_quality
from memoryd.rules.memory.heat import recent_recalls
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.memories import Kind, Level, Memory, WriteMemory
from memoryd_protocol.project_file import Layer
from memoryd_protocol.settings import ForgetSettings

# Field name to new value. A field that is absent stays as it is.
Edits = dict[str, Any]

SYSTEM_TAG_PREFIX = "origin:"
AUTO_PIN_IMPORTANCE = 4
_DELIBERATE = ("scope", "pin", "priority")
_MOST_LABELS = {"tags": 32, "cues": 64}
_MOST_FILES = 32
# A replacement is the same subject in new words: it keeps these, and not the title or cues.
INHERITED = (
    *("tags", "files", "kind", "level", "bucket", "key", "group"),
    *("about_user", "importance", "priority", "pin"),
)


def unarchived(memory: Memory) -> Memory:
    return replace(memory, state="active", archived_at=None, archive_reason=None)


def kind_of(text: str, stated: Kind | None, level: Level | None, key: str | None) -> Kind:
    if stated:
        return stated
    if level:
        return "episode"
    return "fact" if key else guess_kind(text)


def default_importance(kind: Kind) -> int:
    return 4 if kind == "preference" else 3


def clean_text(text: str) -> str:
    """Keeps the first line's indentation, which Markdown may need."""
    return text.replace("\r\n", "\n").lstrip("\ufeff\n").rstrip()


def clean_labels(labels: Iterable[str]) -> list[str]:
    """Without blanks, and without repeats that differ only in case."""
    unique: dict[str, str] = {}
    for label in map(str.strip, labels):
        unique.setdefault(label.casefold(), label)
    return [label for label in unique.values() if label]


def system_tag(by: str) -> str:
    return SYSTEM_TAG_PREFIX + by


def is_system_tag(tag: str) -> bool:
    return tag.casefold().startswith(SYSTEM_TAG_PREFIX)


def checked_tags(tags: Iterable[str]) -> list[str]:
    cleaned = clean_labels(tags)
    if any(map(is_system_tag, cleaned)):
        raise invalid(
            "tags", f"tags that start with {SYSTEM_TAG_PREFIX!r} follow from the origin and cannot be set"
        )
    return cleaned


def layer_of(kind: Kind) -> Layer:
    if kind == "episode":
        return "episodic"
    return "fact" if kind in ("fact", "preference", "env", "decision") else "knowledge"


def allowed_kind(write: WriteMemory, layers: Collection[Layer]) -> Kind:
    """A kind that was only guessed gives way to one that the project keeps."""
    fallbacks: tuple[Kind, ...] = () if write.kind or write.level else ("note", "decision")
    for kind in (kind_of(write.text, write.kind, write.level, write.key), *fallbacks):
        if layer_of(kind) in layers:
            return kind
    raise MemorydError(
        "refused", f".dsh/memory.yml keeps only these layers: {', '.join(layers) or 'none'}", "kind"
    )


def edited(memory: Memory, edits: Edits, by: str) -> Memory:
    edits = dict(edits)
    if edits.keys() & {"tags", "add_tags", "remove_tags"}:
        removed = {tag.casefold() for tag in checked_tags(edits.pop("remove_tags", ()))}
        added = edits.pop("add_tags", ())
        tags = checked_tags([*edits.get("tags", memory.tags), *added])
        edits["tags"] = [tag for tag in tags if tag.casefold() not in removed]
        if added and len(edits["tags"]) > _MOST_LABELS["tags"]:
            raise invalid("add_tags", f"would give memory {memory.id} more than {_MOST_LABELS['tags']} tags")
    changes = dict(edits)
    changes["deliberate"] = memory.deliberate | {field: by for field in _DELIBERATE if field in edits}
    for field in _MOST_LABELS.keys() & edits.keys():
        changes[field] = clean_labels(edits[field])[: _MOST_LABELS[field]]
    if "files" in edits:
        changes["files"] = list(dict.fromkeys(edits["files"]))[:_MOST_FILES]
    if "text" in edits:
        changes["text"] = clean_text(edits["text"])
        if changes["text"] != memory.text or by == "person":
            changes.setdefault("confirmed", by == "person")
        changes["quality"] = score_quality(changes["text"])
    if edits.get("pin") == "none":
        changes["pin"] = None
    result = replace(memory, **changes)
    if result.kind == "episode":
        result = replace(result, level=result.level or "event")
    elif stray := [field for field in ("level", "bucket") if edits.get(field)]:
        raise invalid(stray[0], "only an episode has one")
    else:
        result = replace(result, level=None, bucket=None)
    # Only when its grounds are set, so that an unrelated edit does not undo a demotion.
    if "pin" not in result.deliberate and edits.keys() & {"kind", "importance"}:
        earns_pin = result.kind in ("preference", "env") and result.importance >= AUTO_PIN_IMPORTANCE
        result = replace(result, pin="core" if earns_pin else None)
    return result


def merging(memory: Memory, edits: Edits) -> Edits:
    """The edits that restating a memory makes: it gains labels and protection, and loses none."""
    merged = {field: value for field, value in edits.items() if field not in ("text", "at")}
    cues = [*memory.cues, *edits.get("cues", ())]
    if memory.title and merged.get("title", memory.title) != memory.title:
        cues.append(merged.pop("title"))
    merged |= {"tags": [*memory.tags, *edits.get("tags", ())], "cues": cues}
    for field, most in _MOST_LABELS.items():
        if len(clean_labels(merged[field])) > most:
            raise invalid(
                field, f"memory {memory.id} says this already, and would get more than {most} {field}"
            )
    merged["files"] = [*memory.files, *edits.get("files", ())]
    if len(set(merged["files"])) > _MOST_FILES:
        raise invalid(
            "files", f"memory {memory.id} says this already, and would get more than {_MOST_FILES} files"
        )
    if "importance" in edits:
        merged["importance"] = max(memory.importance, edits["importance"])
    if memory.kind != "note":
        merged.pop("kind", None)
    if memory.about_user:
        merged.pop("about_user", None)
    return merged


def recalled(memory: Memory, now: datetime, settings: ForgetSettings, times: int = 1) -> Memory:
    """After a use that counts as `times` recalls. With 0, only its idle time starts again."""
    memory = replace(memory, used_at=max(memory.used_at, now))
    if not times:
        return memory
    earlier = recent_recalls(memory, now, settings)
    return replace(memory, recalls=earlier + times, window_start=memory.window_start if earlier else now)


def owner_of(memory: Memory) -> str:
    return "global" if memory.scope == "global" else f"{memory.scope}:{memory.session or memory.project}"
