"""The only client code that imports the daemon. It must not import the command framework."""

import sys
from types import ModuleType

from memoryd_cli import loading
from memoryd_cli.lifecycle import logfile, process
from memoryd_protocol.local.home import Home


def serve() -> None:
    """Run the daemon in the foreground."""
    with loading.for_good():
        from memoryd.main import serve as run_daemon

    home = Home()
    logfile.rotate_as_it_grows(home)
    sys.exit(run_daemon(home, process.SERVE_COMMAND))


def rescuer() -> ModuleType:
    """The store's own code for a check or a restore, which must work when no daemon can open the database."""
    from memoryd.actors.store import rescue

    return rescue
