import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call, current_directory
from memoryd_cli.importers.source import Source
from memoryd_cli.terminal import asking, output, tables
from memoryd_protocol import methods
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.transfer import ProjectRecord

_OUTCOMES = ("created", "merged", "skipped")
_NAMES_CHARS = 200


def import_data(
    path: Annotated[
        Path | None,
        Argument(metavar="PATH", help="A file or folder. Left out: the three dsh plugins' data."),
    ] = None,
    project: Annotated[
        str | None,
        Option(
            "--project",
            "-p",
            metavar="PROJECT",
            help="Put a ChatGPT, Claude or mem0 export in this project (a name, id or directory). Left out: global.",
            callback=options.locate_project,
        ),
    ] = None,
    user: Annotated[
        str | None,
        Option("--user", metavar="ID", help="Whose part to take, of such an export with several users."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count what would happen, and change nothing.")
    ] = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Bring in an export, another program's memory, old conversations or Markdown."""
    # Imported here, since no other command needs them.
    from memoryd_cli.importers import recognising
    from memoryd_cli.importers.plugins import finding

    if path:
        sources = recognising.recognise(path.absolute(), current_directory(), _destination(project), user)
    elif project or user:
        raise BadParameter("--project and --user need a PATH.")
    else:
        sources = finding.find()
    if not sources:
        output.report(
            {"run": None, "sources": []}, "No data of the three dsh plugins was found. Name a path.", as_json
        )
        return
    if not path:
        offer(sources)
        if not dry_run:
            asking.confirm("Import this?", yes)
    result = import_sources(sources, dry_run=dry_run, with_settings=not path, quiet=as_json)
    if as_json:
        output.say_json(result)


def _destination(project: str | None) -> ProjectRecord | Path | None:
    if not project:
        return None
    if Path(project).is_absolute() and Path(project).is_dir():
        return Path(project)
    listed = call(methods.PROJECT_LIST, project=project)
    return next(
        ProjectRecord(id=each.id, name=each.name) for each in listed.projects if each.id == listed.current
    )


def import_sources(
    sources: list[Source], *, dry_run: bool, with_settings: bool, quiet: bool
) -> dict[str, Any]:
    with _run(sources, dry_run) as run:
        reports = [_import(source, run, with_settings=with_settings, quiet=quiet) for source in sources]
    if not quiet and run:
        output.note(f"`memoryd undo {output.short(run)}` takes this import back.")
    elif not quiet:
        output.note("This was a dry run: nothing has changed.")
    return {"run": run, "sources": reports}


def offer(sources: list[Source]) -> None:
    for source in sources:
        output.note(f"Found {source.what}: {source.path}")
        for key, value in source.settings.items():
            output.note(f"  setting {key} = {output.one_line(str(value))[:80]}")
        if source.untranslated:
            output.note(f"  with no counterpart: {', '.join(source.untranslated)}")


@contextlib.contextmanager
def _run(sources: list[Source], dry_run: bool) -> Iterator[str | None]:
    if dry_run:
        yield None
        return
    run = call(methods.IMPORT_BEGIN).run
    try:
        yield run
    except BaseException:
        with contextlib.suppress(MemorydError):
            call(methods.IMPORT_END, run=run, failure="the command did not finish")
        output.note(f"The import stopped. Run it again to finish, or `memoryd undo {output.short(run)}`.")
        raise
    # Only the names: the record outlasts an erase of the project that a path would give away.
    names = ", ".join(dict.fromkeys(Path(source.path).name for source in sources))
    call(
        methods.IMPORT_END,
        run=run,
        reason=names if len(names) <= _NAMES_CHARS else f"{names[:_NAMES_CHARS]}…",
    )


def _import(source: Source, run: str | None, *, with_settings: bool, quiet: bool) -> dict[str, Any]:
    from memoryd_cli.importers.sending import send

    tally = send(source, run)
    remarks = [*_take_identity(source, run), *(_take_settings(source, run) if with_settings else ())]
    if not quiet:
        output.say(f"{source.path} is {source.what}.")
        rows = [[sort, *(f"{counts[each]:,}" for each in _OUTCOMES)] for sort, counts in tally.counts.items()]
        if rows:
            tables.table(["", *_OUTCOMES], rows)
        elif not remarks:
            output.say("It holds nothing new to import.")
        for line in (
            *(f"Skipped {count:,} ({reason})." for reason, count in tally.reasons.most_common()),
            *remarks,
        ):
            output.say(line)
    found = {
        "path": str(source.path),
        "what": source.what,
        "settings": source.settings,
        "untranslated": source.untranslated,
    }
    return found | {"counts": tally.counts, "reasons": tally.reasons, "remarks": remarks}


def _take_identity(source: Source, run: str | None) -> Iterator[str]:
    """Never in place of the user's own text."""
    for name, text in source.identity.items():
        own = getattr(call(methods.IDENTITY_GET), name).strip()
        if not text.strip() or own == text.strip():
            continue
        if own:
            yield f"{name}.md was left as it is, since it has text of its own here."
            continue
        try:
            if run:
                call(methods.IDENTITY_SET, **{name: text})
            yield f"{name}.md {'was' if run else 'would be'} copied."
        except MemorydError as error:
            yield f"{name}.md was not copied: {error}."


def _take_settings(source: Source, run: str | None) -> Iterator[str]:
    changed = {
        each.key: each.value
        for each in call(methods.SETTINGS_DESCRIBE).settings
        if each.value != each.default
    }
    for key, value in source.settings.items():
        if key in changed:
            if changed[key] != value:
                yield f"The setting {key} was left as it is, since it has been set here."
        elif run:
            try:
                call(methods.SETTINGS_SET, values={key: value})
            except MemorydError as error:
                yield f"A setting was not taken over: {error}."
