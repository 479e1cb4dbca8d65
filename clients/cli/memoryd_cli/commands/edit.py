from typing import Annotated

from typer import BadParameter, Option

from memoryd_cli.commands.shared import options, writing
from memoryd_cli.commands.shared.framework import with_option_sets
from memoryd_cli.connection import call_with
from memoryd_cli.errors import CommandError
from memoryd_cli.terminal import asking, editor, output
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import Memory

_CLEARED_BY_NULL = ("key", "bucket")


@with_option_sets
def edit(
    ids: options.Ids,
    *,
    text: options.NewText = None,
    fields: options.MemoryFields,
    tag_changes: options.TagChanges,
    if_version: Annotated[
        int | None, Option(metavar="N", help="Only if it is still at this version.")
    ] = None,
    session: options.Session = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Change the fields of memories or, given none, one memory's text in $EDITOR.

    --tag, --cue and --file replace the whole list. An empty value, as in --tag '', clears a field.
    """
    changes = fields.given() | tag_changes.given()
    if len(ids) > 1 and (text is not None or if_version is not None or not changes):
        raise BadParameter(
            "with several ids, give a field such as --group or --add-tag; "
            "--text, --if-version and the editor take one id"
        )
    changes |= {} if text is None else {"text": asking.text_from([text])}
    changes |= {name: None for name in _CLEARED_BY_NULL if changes.get(name) == ""}
    before = writing.find_all(ids)
    request: dict[str, object] = {"session": session, "reason": reason}
    if len(ids) > 1:
        result = call_with(methods.MEMORY_UPDATE_MANY, request | changes | {"ids": [m.id for m in before]})
        versions = {memory.id: memory.version for memory in before}
        output.report(result, "\n".join(_outcome(m, versions[m.id]) for m in result.memories), as_json)
        return
    [memory] = before
    request |= {"id": memory.id, "if_version": if_version}
    after = call_with(methods.MEMORY_UPDATE, request | changes) if changes else _edit_text(memory, request)
    output.report(after, _outcome(after, memory.version), as_json)


def _outcome(memory: Memory, old_version: int) -> str:
    if memory.version == old_version:
        return f"{output.short(memory.id)} is unchanged."
    return f"Updated {output.short(memory.id)} to version {memory.version}: {writing.excerpt(memory.text)}"


def _edit_text(memory: Memory, request: dict[str, object]) -> Memory:
    id = output.short(memory.id)
    with editor.edited(memory.text, f"memoryd edit {id} --text -") as text:
        if text == memory.text:
            return memory
        guarded = request | {"text": text, "if_version": request["if_version"] or memory.version}
        try:
            return call_with(methods.MEMORY_UPDATE, guarded)
        except MemorydError as error:
            if error.field == "if_version":
                raise CommandError(
                    f"{id} was changed meanwhile. Compare with `memoryd show {id}`."
                ) from error
            raise
