import msgspec

from memoryd_cli.commands.shared import forecasting, options, searching, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, tables
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.forgetting import Step
from memoryd_protocol.memories import Memory
from memoryd_protocol.recall import Hit


def show(id: options.Id, as_json: options.Json = False) -> None:
    """Show one memory in full, or a message that recall found."""
    found = _find(id)
    if isinstance(found, Memory):
        step = forecasting.next_step(found.id)
        result, details = msgspec.structs.asdict(found) | {"next_step": step}, _memory_details(found, step)
    else:
        result, details = msgspec.structs.asdict(found), _message_details(found)
    if as_json:
        output.say_json(result)
        return
    tables.details(details)
    output.say(f"\n{found.text}")


def _find(id: str) -> Memory | Hit:
    try:
        return call(methods.MEMORY_GET, id=id)
    except MemorydError as error:
        if error.type != "not_found":
            raise
        messages = call(methods.RECALL, id=id, sources=["messages"], scope="all").hits
        if len(messages) != 1:
            raise
        return messages[0]


def _memory_details(memory: Memory, step: Step | None) -> dict[str, object]:
    return {
        "id": f"{memory.id} (version {memory.version})",
        "title": memory.title,
        "kind": " ".join(word for word in (memory.kind, memory.level, memory.bucket) if word),
        "key": memory.key,
        "scope": memory.scope,
        "project": _project_name(memory.project),
        "session": memory.session,
        "group": memory.group,
        "tags": ", ".join(memory.tags),
        "system tags": ", ".join(memory.system_tags),
        "cues": ", ".join(memory.cues),
        "files": ", ".join(memory.files),
        "about user": "yes" if memory.about_user else None,
        "importance": memory.importance,
        "priority": memory.priority or None,
        "pin": memory.pin,
        "hidden": "yes" if memory.hidden else None,
        "archived": memory.archived_at and f"{output.minute(memory.archived_at)} ({memory.archive_reason})",
        "replaced by": memory.superseded_by and output.short(memory.superseded_by),
        "epistemic": memory.epistemic,
        "confirmed": "yes" if memory.confirmed else "no",
        "quality": memory.quality,
        "heat": f"{memory.heat:.2f}",
        "written by": writing.author(memory.origin),
        "reason": memory.origin.reason,
        "sources": ", ".join(map(output.short, memory.sources)),
        "happened": output.minute(memory.at) if memory.at != memory.created_at else None,
        "stored": output.minute(memory.created_at),
        "changed": output.minute(memory.updated_at) if memory.version > 1 else None,
        "last used": output.minute(memory.used_at),
        "if unused": step and f"{step.action} on {output.day(step.at)} ({step.why})",
    }


def _message_details(message: Hit) -> dict[str, object]:
    return {
        "id": message.id,
        "kind": "message",
        "project": _project_name(message.project),
        "written by": writing.author(message.origin),
        "name": message.name,
        "system tags": ", ".join(message.system_tags),
        "happened": output.minute(message.at),
    }


def _project_name(id: str | None) -> str | None:
    return id and searching.project_names().get(id, id)
