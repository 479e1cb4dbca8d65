"""Conversations, Markdown and the MCP memory server."""

from pathlib import Path

from memoryd_cli.importers.source import Source


def recognise(path: Path, cwd: str) -> list[Source]:
    return []
