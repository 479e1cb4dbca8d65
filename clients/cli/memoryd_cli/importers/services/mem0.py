"""mem0's memories, as `get_all` lists them or as OpenMemory exports them. A model worded them."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from memoryd_cli.importers.services.chats import Holdings, moment
from memoryd_cli.importers.source import Skipped, stable_id
from memoryd_protocol.transfer import MemoryRecord

_MOST_TAGS, _TAG_CHARS = 32, 64
# As the TypeScript client spells them.
_SPELLINGS = {
    "userId": "user_id",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "expirationDate": "expiration_date",
}


def rows(item: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Those in a page, an export or a single row, each in the spelling of the Python client."""
    if isinstance(item.get("memory"), str):
        yield {_SPELLINGS.get(name, name): value for name, value in item.items()}
    elif "export_meta" in item:
        names = {each["id"]: each["name"] for each in item.get("categories", ())}
        for row in item["memories"]:
            categories = [names[id] for id in row.get("category_ids", ()) if id in names]
            yield row | {"memory": row["content"], "categories": categories}
    else:
        for listed in map(item.get, ("results", "memories", "data")):
            for row in listed if isinstance(listed, list) else ():
                yield from rows(row) if isinstance(row, dict) else ()


def take(row: dict[str, Any], into: Holdings) -> None:
    if row.get("state") == "deleted":
        into.skipped.append(Skipped("it was deleted in mem0"))
        return
    ends, created = moment(row.get("expiration_date")), moment(row.get("created_at"))
    is_over = row.get("state") in ("archived", "paused") or (ends and ends < datetime.now(UTC))
    updated = moment(row.get("updated_at")) or created
    if not row["memory"].strip():
        into.skipped.append(Skipped("it has no text"))
        return
    into.memories.append(
        MemoryRecord(
            id=stable_id("mem0", row.get("id") or row["memory"]),
            text=row["memory"],
            tags=[tag[:_TAG_CHARS] for tag in row.get("categories") or ()][:_MOST_TAGS],
            kind="fact",
            epistemic="inferred",
            state="archived" if is_over else "active",
            group="mem0",
            at=updated,
            created_at=created,
            updated_at=updated,
        )
    )
