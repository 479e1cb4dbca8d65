"""The stores of the three dsh plugins."""

from pathlib import Path

from memoryd_cli.importers.source import Source


def recognise(path: Path, cwd: str) -> list[Source]:
    return []


def find(cwd: str) -> list[Source]:
    return []
