from memoryd_cli.commands.shared import options, running
from memoryd_protocol import methods


def refine(as_json: options.Json = False) -> None:
    """Have a model extract, merge, judge corrections and add cues now, over every project."""
    running.run_to_end(methods.REFINE_RUN, as_json=as_json)
