from memoryd_cli.commands.shared import options, replacing
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods


def reset(yes: options.Yes = False, as_json: options.Json = False) -> None:
    """Back up the store, then empty it. The settings and identity files stay. Asks first."""
    asking.confirm("Remove the memories and conversations of every project? A backup is made first.", yes)
    replaced = call(methods.STORE_RESET)
    output.report(replaced, f"The store is empty.\n{replacing.way_back(replaced)}", as_json)
