"""Putting a backup in the store's place: through the daemon, or without one if the database is unusable."""

import os
import shlex
from pathlib import Path

import msgspec

from memoryd_cli.connection import call
from memoryd_cli.errors import CommandError
from memoryd_cli.lifecycle import autostart, process
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods
from memoryd_protocol.backups import Replaced
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local.home import Home
from memoryd_protocol.local.switch import may_autostart


def names_a_file(argument: str) -> bool:
    """No id has a slash or a dot."""
    return "/" in argument or "." in argument or os.path.isfile(argument)


def restore_backup(file: str, yes: bool, as_json: bool) -> None:
    home, path = Home(), Path(os.path.abspath(file))
    if not path.exists() and (home.backups / file).is_file():
        path = home.backups / file
    if not path.exists():
        raise CommandError(f"There is no file {path}; see `memoryd backup --list`.")
    asking.confirm(
        f"Replace the memories of every project, the settings and the identity files with those in {path}? "
        "The present ones are backed up first.",
        yes,
    )
    try:
        replaced = call(methods.BACKUP_RESTORE, path=str(path))
    except (CommandError, MemorydError) as error:
        # The store's own code, since no daemon can open the database. It is slow to import.
        from memoryd.actors.store import rescue

        is_final = isinstance(error, MemorydError) and error.type not in ("storage", "offline")
        if is_final or not rescue.is_needed(home):
            raise
        _rescue(home, path, as_json)
    else:
        counts = ", ".join(f"{name}: {n:,}" for name, n in msgspec.structs.asdict(replaced.counts).items())
        output.report(replaced, f"Restored {path} ({counts}).\n{way_back(replaced)}", as_json)


def way_back(replaced: Replaced) -> str:
    return f"To go back: memoryd restore {shlex.quote(replaced.backup.path)}"


def _rescue(home: Home, path: Path, as_json: bool) -> None:
    from memoryd.actors.store import rescue

    # First, so that a bad file does not even stop the daemon.
    rescue.check(home, path)
    # No client starts a daemon meanwhile.
    with autostart.starters_turn(home):
        was_running = process.stop(home) is not None
        kept = rescue.rescue(home, path)
    sentence = f"Restored {path}.\nThe database that could not be used is kept in {kept}."
    output.report({"set_aside": str(kept)}, sentence, as_json)
    if was_running or may_autostart():
        autostart.start(home)
