from memoryd_cli.commands.shared import options
from memoryd_cli.lifecycle import autostart, process
from memoryd_cli.terminal import output
from memoryd_protocol.local.home import Home


def start(as_json: options.Json = False) -> None:
    """Start the daemon in the background, unless it is running."""
    home = Home()
    started = autostart.start(home)
    pid = process.daemon_pid(home)
    sentence = f"Started memoryd (pid {pid})." if started else f"memoryd is already running (pid {pid})."
    output.report({"started": started, "pid": pid}, sentence, as_json)
