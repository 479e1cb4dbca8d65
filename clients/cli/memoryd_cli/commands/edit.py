from typing import Annotated

from typer import Option

from memoryd_cli import editor, options, output, reading, writing
from memoryd_cli.connection import call, call_with
from memoryd_cli.errors import CommandError
from memoryd_cli.framework import with_option_sets
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.memories import Memory

_CLEARED_BY_NULL = ("key", "bucket")


@with_option_sets
def edit(
    id: options.Id,
    *,
    text: options.NewText = None,
    fields: options.MemoryFields,
    if_version: Annotated[
        int | None, Option(metavar="N", help="Only if it is still at this version.")
    ] = None,
    session: options.Session = None,
    reason: options.Reason = None,
    as_json: options.Json = False,
) -> None:
    """Change a memory's fields or, given none, its text in $EDITOR.

    --tag and --cue replace the whole list. An empty value, as in --tag '', clears a field.
    """
    changes = fields.given() | ({} if text is None else {"text": reading.text_from([text])})
    changes |= {name: None for name in _CLEARED_BY_NULL if changes.get(name) == ""}
    before = call(methods.MEMORY_GET, id=id)
    request: dict[str, object] = {
        "id": before.id,
        "if_version": if_version,
        "session": session,
        "reason": reason,
    }
    after = call_with(methods.MEMORY_UPDATE, request | changes) if changes else _edit_text(before, request)
    if after.version == before.version:
        sentence = f"{output.short(after.id)} is unchanged."
    else:
        sentence = (
            f"Updated {output.short(after.id)} to version {after.version}: {writing.excerpt(after.text)}"
        )
    output.report(after, sentence, as_json)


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
