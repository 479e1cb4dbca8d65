from memoryd_cli import options, output, writing
from memoryd_cli.connection import call
from memoryd_protocol import methods


def restore(ids: options.Ids, reason: options.Reason = None, as_json: options.Json = False) -> None:
    """Bring archived memories back."""
    memories, lines = [], []
    for memory in writing.find_all(ids):
        memories.append(call(methods.MEMORY_RESTORE, id=memory.id, reason=reason))
        outcome = "Restored" if memory.state == "archived" else "Already active"
        lines.append(f"{outcome} {output.short(memory.id)}: {writing.excerpt(memory.text)}")
    output.report({"memories": memories}, "\n".join(lines), as_json)
