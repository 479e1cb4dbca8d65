"""Conversations, Markdown and the MCP memory server."""

import importlib
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from memoryd_cli import hosts
from memoryd_cli.importers import dsh_logs, markdown, markdown_places, mcp_memory
from memoryd_cli.importers.source import Source

_NOT_THE_USERS = {"node_modules", "site-packages"}


def recognise(path: Path, cwd: str) -> list[Source]:
    path = Path(os.path.normpath(path))
    if source := mcp_memory.recognise(path):
        return [source]
    files = list(_walk(path)) if path.is_dir() else [path]
    sources = []
    if logs := dsh_logs.among(files):
        what = "a folder of dsh session logs" if path.is_dir() else "a dsh session log"
        sources.append(Source(path, what, chain.from_iterable(map(dsh_logs.records, logs))))
    for host in (each for each in hosts.every() if each.importer):
        importer = importlib.import_module(f"{__package__}.{host.importer}")
        if found := list(filter(importer.is_one, files)):
            one = f"{host.title} {host.log_name}"
            what = f"a folder of {one}s" if path.is_dir() else f"{'an' if one[0] in 'AEIOU' else 'a'} {one}"
            sources.append(Source(path, what, chain.from_iterable(map(importer.records, found))))
    pages = [file for file in files if file.suffix.lower() in (".md", ".markdown")]
    if sources:
        # A harness's home also holds the Markdown of its plugins, skills and plans.
        pages = [page for page in pages if markdown_places.is_harness_memory(page)]
    return [*sources, markdown.source(path, pages, cwd)] if pages else sources


def _walk(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_THE_USERS)
        yield from filter(Path.is_file, (Path(parent, name) for name in sorted(names) if name[0] != "."))
