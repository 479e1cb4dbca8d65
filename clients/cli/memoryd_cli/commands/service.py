import typer

from memoryd_cli.commands.shared import options
from memoryd_cli.errors import CommandError
from memoryd_cli.integrations import service
from memoryd_cli.lifecycle import managers
from memoryd_cli.terminal import asking, output
from memoryd_protocol.local.home import Home

app = typer.Typer(help="Run the daemon as a user service, under systemd or launchd.", no_args_is_help=True)


@app.command()
def install(yes: options.Yes = False, as_json: options.Json = False) -> None:
    """Install the service, start it now and at every login."""
    home, file = Home(), managers.current().path()
    # Asked first, so that nothing is written or stopped where the unit could never run.
    if reason := service.missing_manager():
        manager = managers.current()
        raise CommandError(
            f"No {manager.NEEDS} is within reach, so nothing was installed. {reason}\n"
            "memoryd works without one: `memoryd start` runs it, and so does any command that needs it.\n"
            f"{manager.HOW_TO_REACH}"
        )
    plan = service.plan(home, remove=False)
    if plan.foreign:
        asking.confirm(f"{plan.foreign} Replace it?", yes)
    service.install(home, plan)
    sentence = f"Installed {file}\nmemoryd is running, and starts at every login."
    output.report({"unit": file, "installed": True}, sentence, as_json)


@app.command()
def uninstall(yes: options.Yes = False, as_json: options.Json = False) -> None:
    """Stop the service and remove its file. The memories stay."""
    home, file = Home(), managers.current().path()
    plan = service.plan(home, remove=True)
    if not plan.changes:
        output.report({"unit": file, "removed": False}, "The service is not installed.", as_json)
        return
    if plan.foreign:
        asking.confirm(f"{plan.foreign} Remove it?", yes)
    service.uninstall(home, plan)
    sentence = f"Removed {file}\nThe memories stay in {home.root}"
    output.report({"unit": file, "removed": True}, sentence, as_json)
