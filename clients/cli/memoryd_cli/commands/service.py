import typer

from memoryd_cli import options, output, process, reading, unit
from memoryd_cli.errors import CommandError
from memoryd_protocol.home import Home, write_atomically

app = typer.Typer(help="Run the daemon as a systemd user service.", no_args_is_help=True)


@app.command()
def install(yes: options.Yes = False, as_json: options.Json = False) -> None:
    """Install the user unit, start it now and at every login."""
    home, file = Home(), unit.path()
    # Asked first, so that nothing is written or stopped where the unit could never run.
    try:
        unit.systemctl("show-environment")
    except unit.ManagerError as error:
        raise CommandError(
            f"No systemd user manager is within reach, so nothing was installed. {error}\n"
            "memoryd works without one: `memoryd start` runs it, and so does any command that needs it.\n"
            "If this machine does run systemd, log in directly (not by su or sudo) and try again."
        ) from error
    _confirm_if_foreign(home, "Replace", yes)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(file, unit.render(home).encode(), 0o644)
    try:
        unit.systemctl("daemon-reload")
        unit.systemctl("enable", unit.NAME)
        # A daemon that was started by hand holds the home, and would turn the service away.
        process.stop(home)
        unit.systemctl("restart", unit.NAME)
    except unit.ManagerError as error:
        raise CommandError(
            f"{error}\nSee `{unit.JOURNAL_COMMAND}`. `memoryd service uninstall` removes {file}"
        ) from error
    sentence = f"Installed {file}\nmemoryd is running, and starts at every login."
    output.report({"unit": file, "installed": True}, sentence, as_json)


@app.command()
def uninstall(yes: options.Yes = False, as_json: options.Json = False) -> None:
    """Stop the service and remove its unit. The memories stay."""
    home, file = Home(), unit.path()
    if not file.exists():
        output.report({"unit": file, "removed": False}, "The service is not installed.", as_json)
        return
    _confirm_if_foreign(home, "Remove", yes)
    told = _tell_manager("disable", "--now", unit.NAME)
    # `disable` removes this link, unless there was no manager to ask.
    (file.parent / "default.target.wants" / unit.NAME).unlink(missing_ok=True)
    file.unlink(missing_ok=True)
    if told:
        _tell_manager("daemon-reload")
    sentence = f"Removed {file}\nThe memories stay in {home.root}"
    output.report({"unit": file, "removed": True}, sentence, as_json)


def _confirm_if_foreign(home: Home, verb: str, yes: bool) -> None:
    if unit.path().exists() and not unit.is_installed_for(home):
        reading.confirm(f"{unit.path()} was not installed for {home.root}. {verb} it?", yes)


def _tell_manager(*arguments: str) -> bool:
    try:
        unit.systemctl(*arguments)
    except unit.ManagerError as error:
        output.note(f"{error}\nIf the daemon still runs, `memoryd stop` stops it.")
        return False
    return True
