"""The list of subcommands, and how a failure reaches the person."""

import os
import sys
import traceback
from typing import Annotated

import typer

from memoryd_cli import connection
from memoryd_cli.commands import (
    apply,
    backup,
    completion,
    config,
    conflicts,
    curate,
    delete,
    doctor,
    drafts,
    edit,
    erase,
    export,
    follow,
    forget,
    groups,
    hide,
    history,
    hook,
    identity,
    importing,
    listing,
    mask,
    mcp,
    models,
    panel,
    pause,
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
    sessions,
    setup,
    share,
    show,
    start,
    stats,
    status,
    stop,
    summarize,
    sync,
    tags,
    timeline,
    undo,
    uninstall,
    usage,
)
from memoryd_cli.commands.shared.framework import HELP_FLAGS, Sections, in_sections
from memoryd_cli.errors import CommandError, explain_refusal
from memoryd_cli.terminal import asking, output
from memoryd_protocol import __version__
from memoryd_protocol.errors import MemorydError, OfflineError

_SECTIONS: Sections = {
    "Getting started": {
        "setup": setup.setup,
        "doctor": doctor.doctor,
        "panel": panel.panel,
        "config": config.app,
        "completion": completion.completion,
        "uninstall": uninstall.uninstall,
    },
    "Memories": {
        "remember": remember.remember,
        "recall": recall.recall,
        "list": listing.list_memories,
        "show": show.show,
        "edit": edit.edit,
        "hide": hide.hide,
        "unhide": hide.unhide,
        "drafts": drafts.app,
        "conflicts": conflicts.app,
        "tags": tags.tags,
        "group": groups.app,
        "project": project.app,
        "stats": stats.stats,
    },
    "Prompts and conversations": {
        "prompt": prompt.prompt,
        "pause": pause.pause,
        "resume": pause.resume,
        "identity": identity.app,
        "sessions": sessions.sessions,
        "apply": apply.apply,
        "summarize": summarize.summarize,
        "timeline": timeline.timeline,
    },
    "Forgetting and undoing": {
        "forget": forget.forget,
        "delete": delete.delete,
        "erase": erase.erase,
        "mask": mask.mask,
        "history": history.history,
        "restore": restore.restore,
        "runs": runs.runs,
        "undo": undo.undo,
    },
    "Models": {
        "refine": refine.refine,
        "curate": curate.curate,
        "models": models.models,
        "usage": usage.usage,
    },
    "The store": {
        "import": importing.import_data,
        "follow": follow.follow,
        "share": share.share,
        "export": export.export,
        "sync": sync.app,
        "backup": backup.backup,
        "reset": reset.reset,
        "reindex": reindex.reindex,
    },
    "The daemon": {
        "status": status.status,
        "start": start.start,
        "stop": stop.stop,
        "serve": serve.serve,
        "service": service.app,
    },
    "Run by agents": {"mcp": mcp.mcp, "hook": hook.hook},
}

app = in_sections(
    _SECTIONS,
    no_args_is_help=True,
    add_completion=False,
    # Plain help: a frame around an error would garble it in a log, and cut option names when narrow.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": HELP_FLAGS, "max_content_width": 110},
)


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
    _stand_in_for_closed_streams()
    try:
        asking.check_arguments(sys.argv[1:])
        app(prog_name="memoryd")
    except Exception as error:
        output.note(f"Error: {_explain(error)}")
        sys.exit(1)


def _stand_in_for_closed_streams() -> None:
    """After `>&-` and the like, Python has None for the stream."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115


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
