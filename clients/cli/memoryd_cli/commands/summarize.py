from typing import Annotated

from typer import BadParameter, Option

from memoryd_cli.commands.shared import options, running
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods
from memoryd_protocol.timeline import Summarised

# The episodes come only with the call's answer, so it waits rather than polls.
_WAIT_SECONDS = 3_000


def summarize(
    session: Annotated[str | None, Option("--session", metavar="ID", help="Only this conversation.")] = None,
    full: Annotated[bool, Option("--full", help="All of the conversation, not only what is new.")] = False,
    instructions: Annotated[
        str | None, Option(metavar="TEXT", help="What the model should attend to.")
    ] = None,
    text: Annotated[
        str | None,
        Option("--text", metavar="TEXT", help="Store this as the summary; - reads standard input."),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="A heading for --text.")] = None,
    as_json: options.Json = False,
) -> None:
    """Summarise conversations now, and roll the summaries up."""
    steered = full or instructions is not None
    if session is None and (steered or text is not None):
        raise BadParameter("--full, --instructions and --text need --session ID")
    if text is not None and steered:
        raise BadParameter(
            "--text is stored as it is, so it cannot be combined with --full or --instructions"
        )
    if title is not None and text is None:
        raise BadParameter("--title goes only with --text")
    if session is None:
        running.run_to_end(methods.SUMMARY_RUN, as_json=as_json)
        return
    result = call(
        methods.SUMMARY_SESSION,
        session=session,
        full=full,
        instructions=instructions,
        text=text and asking.text_from([text]),
        title=title,
        wait=_WAIT_SECONDS,
    )
    run = running.follow(result.run.run) if result.run else None
    if as_json:
        output.say_json(Summarised(episodes=result.episodes, run=run))
    elif result.episodes:
        output.say(
            "\n\n".join(
                f"Stored {output.short(each.id)}{': ' if each.title else ''}{each.title}\n{each.text}"
                for each in result.episodes
            )
        )
    if run:
        running.require_done(run)
    if as_json:
        return
    if not result.episodes:
        output.note("Nothing worth summarising." if full else "Nothing new to summarise. --full starts over.")
    if run and (used := running.cost(run)):
        output.note(f"Model use: {used}.")
