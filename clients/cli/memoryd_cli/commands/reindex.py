import time

from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call
from memoryd_cli.terminal import output, progress
from memoryd_protocol import methods

_PAUSE_SECONDS = 0.2


def reindex(as_json: options.Json = False) -> None:
    """Rebuild the search index from the stored rows. It goes on in the daemon if you interrupt."""
    status = call(methods.INDEX_REBUILD)
    with progress.bar("Indexing") as show:
        while status.rebuilding:
            show(status.indexed, status.indexed + status.waiting)
            time.sleep(_PAUSE_SECONDS)
            status = call(methods.INDEX_STATUS)
    output.report(status, f"Indexed {status.indexed:,} memories, episodes and messages.", as_json)
