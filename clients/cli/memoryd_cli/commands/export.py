from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from memoryd_cli import markdown_export, options, output, progress, reading
from memoryd_cli.connection import call
from memoryd_cli.errors import CommandError
from memoryd_protocol import __version__, codec, methods
from memoryd_protocol.home import writing_atomically
from memoryd_protocol.identity import Identity
from memoryd_protocol.transfer import FORMAT, FORMAT_VERSION


def export(
    path: Annotated[Path, Argument(metavar="FILE", help="Where to write it; with --markdown, a folder.")],
    project: Annotated[
        str | None,
        Option(
            "--project",
            "-p",
            metavar="PROJECT",
            help="Only this name, id or directory.",
            callback=options.locate_project,
        ),
    ] = None,
    markdown: Annotated[
        bool, Option("--markdown", help="Three files to read, which cannot be imported whole.")
    ] = False,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Write everything, or one project, as JSON Lines that `import` reads on any machine."""
    targets = [path / name for name in markdown_export.FILES] if markdown else [path]
    if not markdown and path.is_dir():
        raise CommandError(f"{path} is a folder. Name a file, or add --markdown.")
    if taken := [str(target) for target in targets if target.exists()]:
        reading.confirm(f"Overwrite {', '.join(taken)}?", yes)
    identity = None if project else call(methods.IDENTITY_GET)
    write = markdown_export.write if markdown else _write_lines
    count = write(path, _records(project), identity)
    output.report(
        {"path": str(path.absolute()), "records": count}, f"Wrote {count:,} records to {path}.", as_json
    )


def _records(project: str | None) -> Iterator[dict[str, Any]]:
    cursor, done = None, 0
    with progress.bar("Exporting") as show:
        while True:
            page = call(methods.EXPORT_READ, project=project, cursor=cursor)
            yield from page.records
            show(done := done + len(page.records), None)
            if (cursor := page.cursor) is None:
                return


def _write_lines(path: Path, records: Iterator[dict[str, Any]], identity: Identity | None) -> int:
    header = {
        "type": "header",
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "memoryd": __version__,
        "at": datetime.now(UTC),
    }
    count = 0
    with writing_atomically(path) as file:
        file.write(
            codec.dumps(header | ({"soul": identity.soul, "user": identity.user} if identity else {})) + b"\n"
        )
        for count, record in enumerate(records, 1):  # noqa: B007
            file.write(codec.dumps(record) + b"\n")
        file.write(codec.dumps({"type": "end", "records": count}) + b"\n")
    return count
