from memoryd_cli.commands.shared import options, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import output
from memoryd_protocol import methods


def hide(ids: options.Ids, reason: options.Reason = None, as_json: options.Json = False) -> None:
    """Keep memories out of recall, prompts and counts. `list --include-hidden` still shows them."""
    _set_hidden(ids, True, reason, as_json)


def unhide(ids: options.Ids, reason: options.Reason = None, as_json: options.Json = False) -> None:
    """Undo `hide`."""
    _set_hidden(ids, False, reason, as_json)


def _set_hidden(ids: list[str], hidden: bool, reason: str | None, as_json: bool) -> None:
    before = writing.find_all(ids)
    after = call(methods.MEMORY_UPDATE_MANY, ids=[each.id for each in before], hidden=hidden, reason=reason)
    done, needless = ("Hid", "Already hidden") if hidden else ("Unhid", "Not hidden")
    lines = [
        f"{needless if each.hidden == hidden else done} {output.short(each.id)}: {writing.excerpt(each.text)}"
        for each in before
    ]
    output.report(after, "\n".join(lines), as_json)
