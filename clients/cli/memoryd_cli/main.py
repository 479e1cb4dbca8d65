"""The entry point. It imports little, so that a short path never pays for the command framework."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"] and not {"-h", "--help"} & {*sys.argv}:
        from memoryd_cli import hooks

        hooks.run(sys.argv[2:])
    elif sys.argv[1:] == ["serve"]:
        from memoryd_cli.commands.serve import serve

        serve()
    else:
        from memoryd_cli.app import run

        run()
