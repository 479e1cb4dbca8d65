from typing import Annotated

import typer

from memoryd_cli import options, output, reading
from memoryd_cli.connection import call, current_directory
from memoryd_protocol import methods, places
from memoryd_protocol.home import Home


def prompt(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="MESSAGE", help="The user's first message.")
    ] = None,
    session: options.Session = None,
    as_json: options.Json = False,
) -> None:
    """Show what an agent would be given here.

    That is the sections of its system prompt, then the context for its first step.
    With --session, the sections that this conversation has.
    """
    if session and words:
        raise typer.BadParameter("a message cannot be combined with --session")
    sections = call(methods.PROMPT_SECTIONS, session=session).sections
    # A conversation gets each piece of context once, so asking in its name would take it from the agent.
    context = (
        "" if session else call(methods.PROMPT_CONTEXT, text=reading.text_from(words or []) or None).text
    )
    if as_json:
        output.say_json({"sections": sections, "context": context})
        return
    parts = [(f"section {section.name}", section.text) for section in sections] + [("context", context)]
    if shown := "\n\n".join(f"--- {name} ---\n{text}" for name, text in parts if text):
        output.say(shown)
    else:
        output.note(f"An agent would be given nothing here. {_why_nothing()}".rstrip())


def _why_nothing() -> str:
    if places.process_is_off():
        return "MEMORYD_OFF is set."
    if places.is_off(Home(), current_directory()):
        return "This project is switched off; see `memoryd project`."
    if not call(methods.SETTINGS_GET)["enabled"]:
        return "`memoryd config set enabled true` switches memory on."
    return ""
