"""The home's files."""

import contextlib
import os
import shlex
import shutil
import stat
import time
from collections.abc import Iterator

from memoryd_cli.doctor.finding import RESTART, Verdict, fault, note, ok
from memoryd_cli.doctor.patient import Patient
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.local import spool
from memoryd_protocol.local.switch import pause_end, process_is_off

# A running daemon sweeps every two seconds.
_STUCK_SECONDS = 60
_LEAST_FREE_BYTES = 20 * 1024 * 1024


def permissions(patient: Patient) -> Iterator[Verdict]:
    yield from list(_permission_faults(patient)) or [
        ok(f"{patient.home.root} {'is yours alone' if patient.home.root.exists() else 'can be created'}.")
    ]


def _permission_faults(patient: Patient) -> Iterator[Verdict]:
    home = patient.home
    nearest = next(path for path in (home.root, *home.root.parents) if os.path.exists(path))
    if not nearest.is_dir():
        yield fault(f"{nearest} is not a folder.", "Move it away, or set MEMORYD_HOME to another place.")
        return
    if shutil.disk_usage(nearest).free < _LEAST_FREE_BYTES:
        yield fault(f"The disk that holds {nearest} is all but full.", "Free some space on it.")
    if nearest != home.root:
        if not os.access(nearest, os.W_OK | os.X_OK):
            yield fault(f"{home.root} cannot be created in {nearest}.", "Set MEMORYD_HOME to another place.")
        return
    if (mode := stat.S_IMODE(home.root.stat().st_mode)) & 0o077:
        yield fault(f"{home.root} is open to other users (mode {mode:o}).", f"chmod 700 {_quoted(home.root)}")
    folders = (home.root, home.run, home.spool, home.backups)
    for path in (*folders, home.database, *home.root.glob("memory.db-*"), home.lock, home.log):
        if not os.path.exists(path):
            continue
        if path.stat().st_uid != os.getuid():
            yield fault(f"{path} belongs to another user.", f"sudo chown -R {os.getuid()} {_quoted(path)}")
        elif not os.access(path, os.R_OK | os.W_OK | (os.X_OK if path in folders else 0)):
            yield fault(f"{path} cannot be both read and written.", f"chmod u+rwX {_quoted(path)}")


def settings(patient: Patient) -> Iterator[Verdict]:
    if problem := patient.settings_problem:
        text = f"{patient.home.config}: {problem}. The last good settings stay in force."
        yield fault(text, "Correct that in the file, or delete the file for the defaults.")
    elif not patient.settings.enabled:
        yield note("Memory is switched off.", "Run `memoryd config set enabled true`.")
    else:
        yield ok(
            f"{patient.home.config} is valid." if patient.home.config.exists() else "The defaults apply."
        )
    if pause_end(patient.home) is not None:
        yield note("Memory is paused, so nothing is recorded or injected.", "Run `memoryd resume`.")
    if process_is_off():
        yield note("MEMORYD_OFF is set, so a process that inherits it has no memory.", "unset MEMORYD_OFF")


def database(patient: Patient) -> Iterator[Verdict]:
    path = patient.home.database
    if not path.exists():
        if patient.pid:
            yield fault(
                f"{path} is gone, and the daemon still runs.",
                "Run `memoryd stop`, then `memoryd restore FILE` with a backup from `memoryd backup --list`.",
            )
        else:
            yield ok("There is none yet. The daemon creates it.")
        return
    # The store's own code, since no daemon may be able to open the file. It is slow to import.
    from memoryd.actors.store import rescue

    try:
        rescue.examine(patient.home)
    except MemorydError as error:
        problem, _, way_out = error.message.partition("; it was left as it is. ")
        yield fault(f"{problem}.", f"{way_out}." if way_out else "Mend that, then run `memoryd start`.")
    else:
        # A young store is almost all in its WAL.
        size = sum(
            each.stat().st_size for each in (path, path.with_name(f"{path.name}-wal")) if each.exists()
        )
        yield ok(f"{path} is intact ({size / 1e6:,.1f} MB).")


def backlog(patient: Patient) -> Iterator[Verdict]:
    home = patient.home
    ages = []
    for file in spool.waiting(home) if home.spool.exists() else ():
        with contextlib.suppress(FileNotFoundError):
            ages.append(time.time() - os.stat(file).st_mtime)
    if ages and max(ages) > _STUCK_SECONDS:
        yield fault(
            f"Events that wait in {home.spool}: {len(ages):,}, the oldest for {max(ages) / 60:,.0f} min.",
            RESTART if patient.pid else "Run `memoryd start`, which stores them.",
        )
    else:
        yield ok(f"Events on their way: {len(ages):,}." if ages else "Nothing waits.")
    if rejected := len(list(home.rejected.glob("*"))):
        yield fault(
            f"Events that could not be stored: {rejected:,}, in {home.rejected}. Each name ends in the reason.",
            f"Mend each and move it back to {home.spool}, or delete it.",
        )


def _quoted(path: os.PathLike[str]) -> str:
    return shlex.quote(os.fspath(path))
