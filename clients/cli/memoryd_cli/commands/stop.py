from memoryd_cli.commands.shared import options
from memoryd_cli.lifecycle import process
from memoryd_cli.terminal import output
from memoryd_protocol.local.home import Home


def stop(as_json: options.Json = False) -> None:
    """Stop the daemon, and wait until it has finished its work."""
    pid = process.stop(Home())
    sentence = f"Stopped memoryd (pid {pid})." if pid else "memoryd was not running."
    output.report({"stopped": pid is not None, "pid": pid}, sentence, as_json)
