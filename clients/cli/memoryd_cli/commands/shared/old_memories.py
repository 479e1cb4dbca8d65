"""What the agents remember already, and `memoryd setup` offers to import."""

from typing import NamedTuple

from memoryd_cli import hosts
from memoryd_cli.errors import CommandError
from memoryd_cli.importers import foreign
from memoryd_cli.importers.plugins import finding
from memoryd_cli.importers.source import Source
from memoryd_cli.integrations.ledger import Ledger


class Found(NamedTuple):
    sources: list[Source]
    warnings: list[str]


def find(ledger: Ledger, cwd: str) -> Found:
    """Less what an earlier set-up imported. Something unreadable costs only itself."""
    found = Found([], [])
    folders = [None, *(path for host in hosts.every() for path in host.logs())]
    for folder in folders:
        try:
            if folder is None:
                found.sources.extend(each for each in finding.find() if not ledger.was_imported(each.path))
            elif folder.exists() and not ledger.was_imported(folder):
                found.sources.extend(foreign.recognise(folder, cwd))
        except (CommandError, OSError) as error:
            found.warnings.append(f"Not offered for import: {error}")
    return found
