"""The entry point. It imports little, so that a short path never pays for the command framework."""

import sys


def main() -> None:
    if sys.argv[1:] == ["serve"]:
        from memoryd_cli.commands.serve import serve

        serve()
    else:
        from memoryd_cli.app import run

        run()
