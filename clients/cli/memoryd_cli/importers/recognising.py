"""Telling what a path holds."""

from pathlib import Path

from memoryd_cli.errors import CommandError
from memoryd_cli.importers import foreign, markdown, opencode_sessions, own_export
from memoryd_cli.importers.plugins import finding
from memoryd_cli.importers.services import reading
from memoryd_cli.importers.source import Source


def recognise(
    path: Path, cwd: str, into: reading.Destination = None, user: str | None = None
) -> list[Source]:
    if not path.exists():
        raise CommandError(f"{path} does not exist.")
    own = own_export.recognise(path)
    if not own and (sources := reading.recognise(path, into, user)):
        return sources
    if into or user:
        raise CommandError(
            f"--project and --user are for an export of ChatGPT, Claude or mem0, which {path} is not."
        )
    if own:
        return [own]
    if sources := (not opencode_sessions.is_one(path) and finding.recognise(path)) or foreign.recognise(
        path, cwd
    ):
        return sources
    if source := markdown.of_emptied_folder(path, cwd):
        return [source]
    raise CommandError(
        f"{path} is nothing that memoryd can import: not its own export, a dsh memory plugin's store, an "
        "agent's conversation, an export of ChatGPT, Claude or mem0, Markdown, or the MCP memory "
        "server's file. Unpack a compressed file first. For a backup, use `memoryd restore`."
    )
