from typing import Annotated

import typer

from memoryd_cli.commands import pause
from memoryd_cli.commands.shared import options, receipt
from memoryd_cli.connection import call, current_directory
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods
from memoryd_protocol.local import switch
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import is_off
from memoryd_protocol.receipts import Receipt


def prompt(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="MESSAGE", help="The user's first message.")
    ] = None,
    session: options.Session = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="List what is in the prompt, what was left out, and why.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show what an agent would be given here.

    That is the sections of its system prompt, then the context for its first step.
    With --session, the sections that this conversation has, and its next context. Nothing changes for it.
    """
    if words and session is not None:
        raise typer.BadParameter("a message cannot be combined with --session")
    if explain:
        _explain(session, asking.text_from(words or []) or None, as_json)
        return
    if session is None:
        sections = call(methods.PROMPT_SECTIONS).sections
        context = call(methods.PROMPT_CONTEXT, text=asking.text_from(words or []) or None).text
    else:
        # Asking for either in a conversation's name would fix its sections and take its context from it.
        found = _receipt(session)
        sections, context = found.sections, found.context
    if as_json:
        output.say_json({"sections": sections, "context": context})
        return
    parts = [(f"section {section.name}", section.text) for section in sections] + [("context", context)]
    if shown := "\n\n".join(f"--- {name} ---\n{text}" for name, text in parts if text):
        output.say(shown)
    else:
        output.note(f"An agent would be given nothing here. {_why_nothing()}".rstrip())


def _explain(session: str | None, text: str | None, as_json: bool) -> None:
    found = _receipt(session, text)
    if as_json:
        output.say_json(found)
        return
    receipt.show(found)
    if why := _why_nothing():
        output.note(f"An agent would be given nothing here. {why}")


def _receipt(session: str | None, text: str | None = None) -> Receipt:
    found = call(methods.PROMPT_EXPLAIN, session=session, text=text)
    if session and not found.stored:
        output.note(f"{session} holds no sections, so this is what it would be given now.")
    return found


def _why_nothing() -> str:
    if switch.process_is_off():
        return "MEMORYD_OFF is set."
    if paused := pause.notice(Home()):
        return paused
    if is_off(Home(), current_directory()):
        return "This project is switched off; see `memoryd project`."
    if not call(methods.SETTINGS_GET)["enabled"]:
        return "`memoryd config set enabled true` switches memory on."
    return ""
