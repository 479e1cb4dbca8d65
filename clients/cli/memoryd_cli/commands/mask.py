from typing import Annotated

from typer import BadParameter, Option

from memoryd_cli.commands.shared import options
from memoryd_cli.connection import call
from memoryd_cli.terminal import asking, output
from memoryd_protocol import methods


def mask(
    spare: Annotated[
        list[str] | None, Option(metavar="KIND:ID", help="Leave this one as it is; repeatable.")
    ] = None,
    yes: options.Yes = False,
) -> None:
    """Show the secrets that an earlier version stored, and mask them for good. Asks first."""
    found = call(methods.SECRET_LIST)
    named = {f"{each.kind}:{each.id}": each for each in found.secrets}
    if unknown := sorted(set(spare or ()) - named.keys()):
        raise BadParameter(f"no secret is listed as {unknown[0]}", param_hint="--spare")
    chosen = {name: each for name, each in named.items() if name not in (spare or ())}
    if not chosen:
        output.say("There is nothing to mask.")
        return
    for name, each in chosen.items():
        for excerpt in each.excerpts:
            output.say(f"{name}  {output.one_line(excerpt)}")
    asking.confirm(f"Mask the secrets in these {len(chosen):,}? This cannot be undone.", yes)
    done = call(methods.SECRET_MASK, spare=spare or [])
    output.say(f"Masked: {done.counts.get('masked', 0):,}.")
    if found.backups:
        output.say("These backups may still hold them, as may any export. Delete those that you can spare:")
        output.say("\n".join(f"  {path}" for path in found.backups))
