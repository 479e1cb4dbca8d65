import os
from collections import Counter
from typing import Annotated

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import deleted, options, running, writing
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output, tables
from memoryd_protocol import methods
from memoryd_protocol.forgetting import Erased, Trace


def erase(
    id: Annotated[
        str | None, Argument(metavar="ID", help="A memory or a message, even a deleted one.")
    ] = None,
    session: Annotated[
        str | None, Option("--session", metavar="ID", help="A conversation, and the memories that it wrote.")
    ] = None,
    project: Annotated[
        str | None,
        Option(
            "--project",
            "-p",
            metavar="PROJECT",
            help="Everything in a project: its name, id or directory.",
            callback=options.locate_project,
        ),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Erase it, and its traces too, without asking.")] = False,
    keep_traces: Annotated[
        bool, Option("--keep-traces", help="Only list the backups and other things that may still hold it.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Destroy a memory, a conversation or a project for good. Asks first."""
    targets = [each for each in (id, session, project) if each is not None]
    # An unset shell variable must not come to mean the current project.
    if len(targets) != 1 or not targets[0].strip():
        raise BadParameter("give exactly one of: a memory's id, --session ID, --project PROJECT")
    erased = _erase_target(id, session, project, yes)
    counts, offered = Counter[str](), set[tuple[str, str]]()
    while True:
        counts.update(erased.counts)
        if not as_json:
            output.say(f"Erased: {running.tally(erased.counts) or 'nothing'}.")
        if not erased.traces:
            break
        _show_traces(erased.traces, as_json)
        # Erasing a trace may name more. One that comes back is not offered twice.
        named = {(trace.kind, trace.id) for trace in erased.traces}
        if keep_traces or named <= offered or not (yes or asking.ask("Erase these too, for good?")):
            output.note(
                "They were kept, and may still hold what was erased, but no agent is told it unasked."
            )
            break
        offered |= named
        # Without their excerpts, many more fit into one request.
        bare = [{"kind": trace.kind, "id": trace.id} for trace in erased.traces]
        erased = call(methods.TRACE_ERASE, traces=bare)
    if as_json:
        output.say_json(Erased(counts=dict(counts), traces=erased.traces))


def _erase_target(id: str | None, session: str | None, project: str | None, yes: bool) -> Erased:
    def confirm(what: str) -> None:
        asking.confirm(f"Erase {what}? This cannot be undone.", yes)

    if id:
        memory, _ = deleted.find_even_if_deleted(id)
        confirm(f'{output.short(memory.id)}, "{writing.excerpt(memory.text)}", and its history')
        return call(methods.MEMORY_ERASE, id=memory.id)
    if project:
        confirm(f"everything in the project {_describe_project(project)}")
        return call(methods.PROJECT_ERASE, project=project)
    confirm(f"the conversation {session}, with its messages, its drafts and the memories that it wrote")
    return call(methods.SESSION_ERASE, id=session)


def _describe_project(given: str) -> str:
    """A directory may belong to a larger project than the person thinks, so the question names that."""
    directory = given if os.path.isabs(given) else None
    known = call(methods.PROJECT_LIST, cwd=directory)
    wanted = known.current if directory else given
    found = [project for project in known.projects if wanted in (project.id, project.name)]
    if len(found) != 1:
        return given
    return f"{found[0].name} (memories: {found[0].memories:,}, messages: {found[0].messages:,})"


def _show_traces(traces: list[Trace], as_json: bool) -> None:
    rows = [
        [trace.kind, trace.id if trace.kind == "backup" else output.short(trace.id), trace.excerpt]
        for trace in traces
    ]
    output.note("These may still hold it:")
    if as_json:
        # Standard output is kept for the JSON, but nobody should be asked about a list unseen.
        output.note("\n".join(f"  {output.one_line(' '.join(row))}" for row in rows))
    else:
        tables.table(["kind", "id", "text"], rows)
