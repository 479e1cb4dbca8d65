from memoryd_cli import options, output, writing
from memoryd_cli.connection import call
from memoryd_protocol import methods


def forget(ids: options.Ids, reason: options.Reason = None, as_json: options.Json = False) -> None:
    """Archive memories, so that they leave recall and prompts. `restore` undoes it."""
    memories, lines = [], []
    for memory in writing.find_all(ids):
        memories.append(call(methods.MEMORY_FORGET, id=memory.id, reason=reason))
        outcome = "Forgot" if memory.state == "active" else "Already archived"
        lines.append(f"{outcome} {output.short(memory.id)}: {writing.excerpt(memory.text)}")
    output.report({"memories": memories}, "\n".join(lines), as_json)
