from memoryd_cli.commands.shared import deleted, options, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods


def delete(ids: options.Ids, reason: options.Reason = None, as_json: options.Json = False) -> None:
    """Remove memories or messages, keeping a snapshot for `restore`. `erase` keeps nothing."""
    deletions, lines = [], []
    for memory in deleted.find_all(ids):
        deletions.append(done := call(methods.MEMORY_DELETE, id=memory.id, reason=reason))
        id = output.short(memory.id)
        lines.append(f"{done.action.capitalize()} {id}: {writing.excerpt(memory.text)}")
        if done.action == "archived":
            lines.append(f"  It is about you, so it is only archived. `memoryd erase {id}` destroys it.")
        else:
            until = f" until {output.day(done.restorable_until)}" if done.restorable_until else ""
            lines.append(f"  `memoryd restore {id}` brings it back{until}.")
    output.report({"deletions": deletions}, "\n".join(lines), as_json)
