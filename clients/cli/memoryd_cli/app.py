"""The list of subcommands, and how a failure reaches the person."""

import sys
import traceback
from typing import Annotated

import typer

from memoryd_cli import connection, output, reading
from memoryd_cli.commands import (
    apply,
    backup,
    completion,
    config,
    curate,
    delete,
    doctor,
    drafts,
    edit,
    erase,
    export,
    forget,
    groups,
    hide,
    history,
    hook,
    identity,
    importing,
    listing,
    mcp,
    models,
    panel,
    project,
    prompt,
    recall,
    refine,
    reindex,
    remember,
    reset,
    restore,
    runs,
    serve,
    service,
    setup,
    show,
    start,
    stats,
    status,
    stop,
    summarize,
    tags,
    timeline,
    undo,
    uninstall,
    usage,
)
from memoryd_cli.errors import CommandError, explain_refusal
from memoryd_cli.framework import HELP_FLAGS
from memoryd_protocol import __version__
from memoryd_protocol.errors import MemorydError, OfflineError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    # Plain help: a frame around an error would garble it in a log, and cut option names when narrow.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": HELP_FLAGS, "max_content_width": 110},
)
app.command("remember")(remember.remember)
app.command("recall")(recall.recall)
app.command("list")(listing.list_memories)
app.command("show")(show.show)
app.command("edit")(edit.edit)
app.command("forget")(forget.forget)
app.command("delete")(delete.delete)
app.command("restore")(restore.restore)
app.command("history")(history.history)
app.command("runs")(runs.runs)
app.command("undo")(undo.undo)
app.command("erase")(erase.erase)
app.command("hide")(hide.hide)
app.command("unhide")(hide.unhide)
app.command("tags")(tags.tags)
app.command("apply")(apply.apply)
app.command("prompt")(prompt.prompt)
app.command("summarize")(summarize.summarize)
app.command("refine")(refine.refine)
app.command("curate")(curate.curate)
app.command("timeline")(timeline.timeline)
app.command("stats")(stats.stats)
app.command("usage")(usage.usage)
app.command("models")(models.models)
app.command("reindex")(reindex.reindex)
app.command("backup")(backup.backup)
app.command("reset")(reset.reset)
app.command("export")(export.export)
app.command("import")(importing.import_data)
app.command("panel")(panel.panel)
app.command("mcp")(mcp.mcp)
app.command("setup")(setup.setup)
app.command("uninstall")(uninstall.uninstall)
app.command("doctor")(doctor.doctor)
app.command("hook")(hook.hook)
app.command("status")(status.status)
app.command("start")(start.start)
app.command("stop")(stop.stop)
app.command("serve")(serve.serve)
app.command("completion")(completion.completion)
app.add_typer(drafts.app, name="drafts")
app.add_typer(groups.app, name="group")
app.add_typer(identity.app, name="identity")
app.add_typer(project.app, name="project")
app.add_typer(config.app, name="config")
app.add_typer(service.app, name="service")


def _print_version(asked: bool) -> None:
    if asked:
        output.say(f"memoryd {__version__}")
        raise typer.Exit


@app.callback()
def _memoryd(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Long-term memory for AI agents. The current directory decides the project."""


def run() -> None:
    try:
        reading.check_arguments(sys.argv[1:])
        app(prog_name="memoryd")
    except Exception as error:
        output.note(f"Error: {_explain(error)}")
        sys.exit(1)


def _explain(error: Exception) -> str:
    match error:
        case OfflineError():
            return connection.explain_silence(error)
        case MemorydError():
            return explain_refusal(error, sys.argv[1:])
        case CommandError():
            return str(error)
        case OSError(filename=path) if path:
            return f"{path}: {error.strerror}. Check that path and its permissions."
        case OSError():
            return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"Please report this bug in memoryd {__version__}: {error!r} at {place.filename}:{place.lineno}"
