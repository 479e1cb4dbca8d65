"""The entry point. It imports little, so that a short path never pays for the command framework."""

import gc
import os
import sys

from memoryd_cli import loading


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv}:
        # Collecting garbage and tearing the interpreter down would add a fifth to so short a life.
        gc.disable()
        from memoryd_cli import hooks

        hooks.run(sys.argv[2:])
        os._exit(0)
    elif sys.argv[1:] == ["serve"]:
        from memoryd_cli.commands.serve import serve

        serve()
    elif sys.argv[1:2] == ["mcp"] and _is_plain_mcp(sys.argv[2:]):
        from memoryd_cli import mcp

        mcp.run(sys.argv[3] if sys.argv[2:] else None)
    else:
        with loading.for_good():
            from memoryd_cli.app import run

        run()


def _is_plain_mcp(options: list[str]) -> bool:
    """Anything else, such as --help or a mistake, is for the framework."""
    from memoryd_cli.mcp.callers import MAX_AGENT_CHARS

    return not options or (
        len(options) == 2 and options[0] == "--agent" and 0 < len(options[1]) <= MAX_AGENT_CHARS
    )
